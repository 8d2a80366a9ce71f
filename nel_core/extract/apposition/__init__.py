"""Apposition (Radford, 2015, chapter 6): two noun phrases side by side for one thing, as in "Ann Lee, a chef".

A sentence is parsed (`parse`), its neighbouring phrases are paired (`phrases`), and one of the `systems` picks the
pairs that are appositions. `describe` turns those into descriptions of names.
"""
