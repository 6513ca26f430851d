"""Seeded histories of a vault in ordinary use, and a judge of the five promises.

| Module | Job |
|---|---|
| `setups` | the few nodes that a history has, and their agents |
| `world` | what was written and what was run, each known by a token in its text |
| `person` | what a person does to notes and folders |
| `meanwhile` | lets the person act in the middle of a tick |
| `oracle` | the promises, and their exceptions |
| `machine` | draws a history from a seed, and plays it |

`python -m tests.support.histories --help` tells how to play many histories, or replay one.
"""
