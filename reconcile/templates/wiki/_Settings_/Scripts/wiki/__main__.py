"""Started as `python3 -B _Settings_/Scripts/wiki WORD`, in the top folder of a vault's copy.

That is whichever `python3` the machine has, so all here needs only Python 3.8 and its own library.
As the command names this folder, no agent can change or add a file in it without your yes.
"""

from librarian.main import main  # type: ignore[import-not-found]  # it is in this folder

main()
