"""Compiled building blocks that know nothing of models.

Rows and groups always run along the last axis, so that the innermost loops are long and
vectorise however small the matrices are.
"""
