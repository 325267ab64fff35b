from autofix_tui.cli import main

main(prog_name="autofix")
