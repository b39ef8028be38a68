from .sheets import WORKBOOK_SUFFIXES as WORKBOOK_SUFFIXES
from .sheets import Sheet as Sheet
from .sheets import find_columns as find_columns
from .sheets import header_key as header_key
