from groundstream.cli import main

main(prog_name="groundstream")
