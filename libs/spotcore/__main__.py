from spotcore.cli.main import main

main()
