"""What every kind does with a stream. Each part stands once, and has no physics in it.

Predicting changes nothing, and a label is scored before it is learned.
"""
