from crosscheck.cli.main import main

main()
