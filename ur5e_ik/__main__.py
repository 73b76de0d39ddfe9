import sys

from ur5e_ik.cli.main import main

sys.exit(main())
