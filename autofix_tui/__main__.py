import gc


def run() -> None:
    # What imports make lives to the end. Collecting it, then and at exit, costs a command a tenth.
    gc.disable()
    from autofix_tui.cli import main

    gc.freeze()
    gc.enable()
    main(prog_name="autofix")


if __name__ == "__main__":
    run()
