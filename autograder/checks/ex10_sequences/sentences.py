"""Sentences for the tagger, written and labelled by a model for this kit.

Book, watch, fish, play, walk and cook are nouns in some and verbs in others, so a tagger has to
read the context. The new sentences use only words that the training ones hold.
"""

TAGS = {
    "D": "determiner",
    "N": "noun",
    "V": "verb",
    "A": "adjective",
    "P": "pronoun",
    "R": "preposition",
}

# Each sentence has one tag letter for each of its words.
TRAINING = {
    "the dog reads a book": "DNVDN",
    "we book a table": "PVDN",
    "they book the small room": "PVDAN",
    "the old book fell on the table": "DANVRDN",
    "she lost the watch": "PVDN",
    "we watch the children": "PVDN",
    "the children watch a long play": "DNVDAN",
    "a small watch fell in the river": "DANVRDN",
    "they fish in the river": "PVRDN",
    "the cat likes the fish": "DNVDN",
    "the old sailors fish on a boat": "DANVRDN",
    "a red fish sleeps near the boat": "DANVRDN",
    "the children play in the garden": "DNVRDN",
    "we play with the dog": "PVRDN",
    "she reads the play": "PVDN",
    "the play ends in a garden": "DNVRDN",
    "they walk near the river": "PVRDN",
    "the dog likes a long walk": "DNVDAN",
    "the sailors walk with the cook": "DNVRDN",
    "the walk ends near the old boat": "DNVRDAN",
    "we cook a small fish": "PVDAN",
    "the cook lost a red book": "DNVDAN",
    "the children cook in the room": "DNVRDN",
    "a cook sleeps on the table": "DNVRDN",
    "she likes the old cat": "PVDAN",
    "the sailors book a room": "DNVDN",
    "they watch the red boat": "PVDAN",
    "the small cat sleeps": "DANV",
}
NEW = {
    "we book the play": "PVDN",
    "the sailors watch the fish": "DNVDN",
    "they cook with a book": "PVRDN",
    "the cook likes the old watch": "DNVDAN",
    "the children walk in a small garden": "DNVRDAN",
    "we fish near the walk": "PVRDN",
}
