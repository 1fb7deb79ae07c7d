from revl.cli import main

raise SystemExit(main())
