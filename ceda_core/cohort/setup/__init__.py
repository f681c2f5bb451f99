"""The set-up: what a table leaves open about its study, as questions.

To add a question:

1. Write a source in a module of this folder: a function from an `Assessment` to `Question`s. It
   also runs before a response is chosen (`draft.response` is None) and on every review, so it must
   be quick. It yields nothing for a table that leaves nothing open.
2. Add it to `SOURCES` in `sources.py`.
3. Keep the answer in the recipe. Once it is there, the source still yields the question, with
   `chosen` set, so that the answer can be changed.
4. Give `prepare` and the commands an argument for it, and name that in `Question.argument`.

The dashboard, `prepare` and the commands need no more code. A question that radio buttons cannot
answer names a `panel`, which `components/shell/setup/panels.py` lists.
"""
