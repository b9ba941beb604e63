import sys

from rondo.api.generate.files import main

if __name__ == "__main__":
    sys.exit(main())
