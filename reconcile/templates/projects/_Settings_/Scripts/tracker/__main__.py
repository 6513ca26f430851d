"""Started as `python3 -B _Settings_/Scripts/tracker WORD`, in the top folder of a vault's copy.

That is whichever `python3` the machine has, so all here needs only Python 3.8 and its own library.
`-B` keeps Python from leaving caches. As the command names this folder, no agent can change or add
a file in it without your yes.
"""

from clerk.main import main  # type: ignore[import-not-found]  # Python looks in this folder first

main()
