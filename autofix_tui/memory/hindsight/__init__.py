"""The team's memory: a bank in Hindsight that every engine writes its lessons to and reads.

Anyone with the bank's API key can write to it, so a lesson is worth only as much as its signer.
"""
