"""TLS that trusts what kubectl trusts."""

import ssl
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import truststore


class _NamingContext(ssl.SSLContext):
    """Expects a fixed name of the server. aiohttp's own option for that is lost on the way through a SOCKS proxy."""

    server_name = ""

    def wrap_bio(self, *buffers: Any, **options: Any) -> ssl.SSLObject:
        if self.server_name:
            options["server_hostname"] = self.server_name
        return super().wrap_bio(*buffers, **options)


class _SystemContext(_NamingContext, truststore.SSLContext):  # type: ignore[misc]
    """Trusts what the operating system does. Python by itself does not read macOS's Keychain."""


def tls_context(
    authority: bytes, certificate_and_key: bytes = b"", server_name: str = "", *, insecure: bool = False
) -> ssl.SSLContext:
    """Not Python's default context: from 3.13 on, that refuses the authorities of many older clusters."""
    context = (_NamingContext if authority or insecure else _SystemContext)(ssl.PROTOCOL_TLS_CLIENT)
    context.server_name = server_name
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # an intermediate authority may stand alone
    if insecure:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    elif authority:
        try:
            context.load_verify_locations(cadata=authority.decode("ascii", "ignore"))
        except ssl.SSLError:
            raise ValueError("the certificate authority is no certificate in PEM format") from None
    if certificate_and_key:
        # Python reads keys only from files. No other user can enter this folder.
        with TemporaryDirectory() as folder:
            (file := Path(folder, "client.pem")).write_bytes(certificate_and_key)
            try:
                context.load_cert_chain(file, password="")
            except ssl.SSLError:
                raise ValueError("the client certificate and key are no matching, unencrypted PEM pair") from None
    return context
