"""Streets, landmarks and other named features that the user loaded."""


class Gazetteer:
    pass
