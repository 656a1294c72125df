from staple_core.cli import main

main()
