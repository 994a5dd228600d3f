"""The ``nucbook`` command. Each action imports what it needs, so that ``--help`` is quick."""

import argparse
import atexit
import gc
import os
import re
import shlex
import subprocess
import sys
import warnings
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from nucbook.io.files import write_new
from nucbook.paths import SOURCES, cache_dir
from nucbook.profiles import PROFILES
from nucbook.publishing import BuildError

_report = partial(print, flush=True)
# The options of `nuclei.read_masses`.
_READING = {
    "columns": "which column is which, such as nuclide:0,mass_excess:2,sigma:3",
    "unit": "the unit of the masses: eV, keV or MeV",
    "skip": "rows to leave out, such as 1,20-25",
    "decimal": "the decimal mark, if 1,234 can be read in two ways",
    "sheet": "the sheet of a workbook",
}


def _require_room(folder: Path) -> None:
    from nucbook.publishing.workspace import require_writable

    require_writable(folder, "run nucbook in a folder of your own")
    require_writable(cache_dir(), "set NUCBOOK_CACHE to a folder of your own")


def _open_book() -> Path:
    """The book in the working folder, copied there if need be, and ready to be built."""
    from nucbook.publishing import workspace

    _require_room(workspace.find_book(Path.cwd()) or Path.cwd())
    return workspace.open_book(Path.cwd())


def _find_chapter(name: str) -> Path:
    """A chapter of the reader's copy of the book, or else of the installed one."""
    from nucbook.publishing import workspace

    chapter = workspace.find_chapter(workspace.find_book(Path.cwd()) or SOURCES, name)
    workspace.read_notebook(chapter)  # A damaged one must be named before anything is copied.
    return chapter


def _build(options: argparse.Namespace) -> None:
    from nucbook.publishing import site

    front_page = site.build(_open_book(), options.profile, _report, student=options.student)
    print(f"The book is ready: {front_page.as_uri()}")


def _pdf(options: argparse.Namespace) -> None:
    from nucbook.publishing import pdf

    browser = pdf.find_browser(options.browser)
    result = pdf.build_pdf(_open_book(), options.profile, _report, browser, student=options.student)
    print(f"The PDF is ready: {result}")


def _slides(options: argparse.Namespace) -> None:
    from nucbook.publishing import slides

    chapter = _find_chapter(options.chapter)
    result = slides.build_slides(_open_book(), chapter, options.profile)
    print(f"The slides are ready: {result.as_uri()}")


def _lab(options: argparse.Namespace) -> None:
    from nucbook.publishing import workspace

    root = workspace.open_book(Path.cwd())
    front_page = workspace.pages(root)[0].relative_to(root / "book")
    settings = {
        "ServerApp.root_dir": root / "book",
        "LabApp.default_url": f"/lab/tree/{front_page.as_posix()}",
        "LabApp.app_settings_dir": Path(__file__).with_name("lab"),
        "ServerApp.allow_root": True,  # In a container there is often no other user.
    }
    defaults = [f"--{name}={value}" for name, value in settings.items()]
    command = [sys.executable, "-m", "jupyterlab", *defaults, *options.extra]
    if os.name == "posix":
        os.execv(sys.executable, command)  # JupyterLab then gets Ctrl-C, and asks before it quits.
    sys.exit(subprocess.call(command))


def _run(options: argparse.Namespace) -> None:
    import nbformat

    from nucbook.publishing import execution

    chapter = _find_chapter(options.chapter)
    parameters = execution.parse_parameters(chapter, options.parameters)
    if options.profile:
        parameters["profile"] = options.profile
    _require_room(Path.cwd())
    notebook = execution.execute(chapter, parameters, Path.cwd())
    result = write_new(f"{chapter.stem}-result.ipynb", partial(nbformat.write, notebook))
    if parameters.get("path"):  # The reader's own results, and the verdict on them.
        outputs = (output for cell in notebook.cells for output in cell.get("outputs", []))
        print("".join(output.get("text", "") for output in outputs))
    print(f"The chapter ran. Open {result} to read it.")


def _refit_force(options: argparse.Namespace) -> None:
    from nucbook.force.storage import refit_forces

    folder = write_new(options.folder, refit_forces)
    print(f"The forces of five seeds, and V(r) of the first, are in {folder}.")


def _refit(options: argparse.Namespace) -> None:
    from nucbook.nuclei import refit_models

    folder = write_new(options.folder, refit_models)
    print(f"The mass, radius and ensemble models are in {folder}.")


def _nuclide(options: argparse.Namespace) -> None:
    from nucbook.nuclei import loading, nuclides, report

    names, model = nuclides.split_names(options.nuclides), loading.mass_model(options.model)
    for text in report.describe(names, model):
        _report(text)


def _predictions(options: argparse.Namespace) -> None:
    from nucbook.nuclei import save_predictions

    path = save_predictions(options.file, options.model)
    print(f"The predictions are in {path}; energies are in MeV and radii in fm.")


def _update(options: argparse.Namespace) -> None:
    from nucbook.nuclei import loading, read_masses, report

    if Path(options.file).suffix.lower() not in (".json", ""):
        raise ValueError(
            f"{options.file} is to hold the new model, so its name must end in .json. To add a "
            "second file of masses, update again with --model."
        )
    reading = {name: getattr(options, name) for name in _READING}
    masses, model = read_masses(options.masses, **reading), loading.mass_model(options.model)
    updated = model.updated(masses)
    print(masses.attrs["summary"], report.compare(masses, model), sep="\n")
    path = updated.save(options.file)
    print(f"The updated model is in {path}. To use it, add: --model {shlex.quote(str(path))}")


def _fetch(options: argparse.Namespace) -> None:
    from nucbook.force.fetching import fetch_granada

    print(f"The Granada database is at {fetch_granada(options.path)}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("nucbook", description="Build and run Nuclei from Data.")
    commands = parser.add_subparsers(required=True, dest="command")

    sized = argparse.ArgumentParser(add_help=False)
    sized.add_argument("--profile", choices=PROFILES, default="standard", help="sizes of the fits")
    whole = argparse.ArgumentParser(add_help=False, parents=[sized])
    whole.add_argument("--student", action="store_true", help="leave out the solutions")
    single = argparse.ArgumentParser(add_help=False)
    single.add_argument("chapter", help="a notebook, or part of a chapter's file name")

    build = commands.add_parser("build", parents=[whole], help="execute and render the book")
    build.set_defaults(action=_build)

    printed = commands.add_parser("pdf", parents=[whole], help="execute the book and print it")
    printed.add_argument("--browser", help="Chromium, Chrome or Edge, if not found on the PATH")
    printed.set_defaults(action=_pdf)

    deck = commands.add_parser("slides", parents=[single, sized], help="make a chapter's slides")
    deck.set_defaults(action=_slides)

    lab = commands.add_parser("lab", help="open the chapters; options go on to JupyterLab")
    lab.set_defaults(action=_lab)

    run = commands.add_parser("run", parents=[single], help="run a chapter with your parameters")
    run.add_argument("--profile", choices=PROFILES, help="sizes of the fits")
    run.add_argument("parameters", nargs="*", metavar="NAME=VALUE")
    run.set_defaults(action=_run)

    fetch = commands.add_parser("fetch", help="download the np and pp measurements, once")
    fetch.add_argument("name", choices=["granada"], help="the Granada database")
    fetch.add_argument("path", nargs="?", help="a local copy, to install in place of a download")
    fetch.set_defaults(action=_fetch)

    modelled = argparse.ArgumentParser(add_help=False)
    modelled.add_argument(
        "--model",
        default="ensemble",
        metavar="FILE",
        help="a saved model, in place of the ensemble",
    )

    nuclide = commands.add_parser(
        "nuclide", parents=[modelled], help="print predictions beside the measurements"
    )
    nuclide.add_argument(
        "nuclides", nargs="+", metavar="NAME", help="208Pb, Pb-208, lead-208 or Z=82 A=208"
    )
    nuclide.set_defaults(action=_nuclide)

    table = commands.add_parser("predictions", parents=[modelled], help="write them all as CSV")
    table.add_argument("file", nargs="?", default="predictions.csv", help="a new file")
    table.set_defaults(action=_predictions)

    update = commands.add_parser("update", parents=[modelled], help="add masses to the ensemble")
    update.add_argument("masses", help="your table, or a mass file of the Atomic Mass Evaluation")
    update.add_argument("file", nargs="?", default="updated.json", help="a new file for the model")
    for name, meaning in _READING.items():
        update.add_argument(f"--{name}", default="", help=meaning)
    update.set_defaults(action=_update)

    refit = commands.add_parser("refit", help="fit the three shipped models again")
    refit.add_argument("folder", nargs="?", type=Path, default="models", help="a new folder")
    refit.set_defaults(action=_refit)

    search = commands.add_parser("refit-force", help="search for the shipped forces again")
    search.add_argument("folder", nargs="?", type=Path, default="forces", help="a new folder")
    search.set_defaults(action=_refit_force)
    return parser


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command line."""
    parser = _parser()
    options, extra = parser.parse_known_args(arguments)
    options.extra = extra
    if options.command == "run":  # argparse leaves over the parameters that follow an option.
        options.parameters += [word for word in extra if not word.startswith("-")]
        extra = [word for word in extra if word.startswith("-")]
    if extra and options.command != "lab":
        parser.error(f"unrecognised arguments: {' '.join(extra)}")
    # As it is, the garbage collector would take a third of the time of the imports and of the exit.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        with warnings.catch_warnings():
            # Each action names its file.
            warnings.filterwarnings("ignore", ".* exists and was kept")
            options.action(options)
    except BrokenPipeError:  # A reader such as `head` has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # For the last flush.
        sys.exit(1)
    except (BuildError, OSError) as error:
        sys.exit(str(error))
    except ValueError as error:  # Bad input. The package names its arguments as Python does.
        sys.exit(re.sub(rf"\b({'|'.join(_READING)})=", r"--\1=", str(error)))
    except KeyboardInterrupt:
        sys.exit("Interrupted. Finished results stay in the cache.")
