import sys

from rondo.api.generate.files import main

sys.exit(main())
