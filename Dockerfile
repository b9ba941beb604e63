# Any base with Python 3.11 or newer, and its venv module, will do.
ARG BASE=python:3.11-slim

FROM ${BASE} AS dependencies
# For builds behind a mirror or a proxy. The final image keeps neither.
ARG PIP_INDEX_URL
ARG PIP_CERT
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
COPY requirements/build.txt requirements/runtime.txt /requirements/
# Bytecode that is not tied to file times stays valid when it is copied, and a read-only container can write none.
RUN python3 -m venv /tools \
    && /tools/bin/pip install --no-deps --requirement /requirements/build.txt \
    && python3 -m venv --without-pip /opt/rondo \
    && /tools/bin/pip --python /opt/rondo/bin/python install --no-deps --no-compile --requirement /requirements/runtime.txt \
    && python3 -m compileall -f -q -j 0 --invalidation-mode unchecked-hash /opt/rondo/lib

FROM dependencies AS package
COPY . /source
# `pip check` fails the build when pyproject.toml asks for something that the pins lack, other than the CEL
# library, which only the commands that check manifests use.
RUN cd /source && /tools/bin/hatchling build --target wheel \
    && /tools/bin/pip --python /opt/rondo/bin/python install --no-deps --no-compile dist/*.whl \
    && ! /tools/bin/pip --python /opt/rondo/bin/python check 2>&1 | grep -v 'requires common-expression-language,' \
    && python3 -m compileall -q --invalidation-mode unchecked-hash /opt/rondo/lib/*/site-packages/rondo \
    && mkdir /package && cd /opt/rondo \
    && cp --archive --parents bin/*rondo lib/*/site-packages/rondo* /package

FROM ${BASE}
# The slim images come without bytecode for the standard library.
RUN python3 -c "import compileall, sysconfig; compileall.compile_dir(sysconfig.get_path('stdlib'), quiet=2)" \
    && echo "rondo:x:65532:65532::/nonexistent:/usr/sbin/nologin" >> /etc/passwd \
    && echo "rondo:x:65532:" >> /etc/group
COPY --from=dependencies /opt/rondo /opt/rondo
COPY --from=package /package /opt/rondo
# With an empty PYTHONTZPATH, time zones come from the pinned tzdata package and never from the base.
# USER gives a name to whichever user ID a platform assigns.
ENV PATH=/opt/rondo/bin:$PATH PYTHONTZPATH="" PYTHONUNBUFFERED=1 USER=rondo
LABEL org.opencontainers.image.title="Rondo" \
      org.opencontainers.image.description="A Kubernetes operator for scheduled and continuous jobs"
USER 65532:65532
ENTRYPOINT ["rondo"]
CMD ["operator"]
