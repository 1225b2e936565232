"""The one exception that stands for a mistake the user can mend."""


class BiomtdnnError(Exception):
    """Bad input or settings. The command line prints the message alone, so it names the cause and the fix.

    Give the `remedy` apart from the `problem` where a caller may know a better one, so that it can raise
    the problem again with its own. Messages may reach a log, so they never quote a row's text.
    """

    status = 1  # with which a command exits

    def __init__(self, problem: str, remedy: str = "") -> None:
        super().__init__(f"{problem} {remedy}" if remedy else problem)
        self.problem, self.remedy = problem, remedy


class DifferentRun(BiomtdnnError):
    """An output folder holds a run with other data or settings. adapt starts its own such runs again."""


class Diverged(BiomtdnnError):
    """A run's loss is no longer a number. A sweep goes on without that run."""
