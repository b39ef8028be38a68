from .sheets import find_columns as find_columns
from .table import Sheet as Sheet
from .table import header_key as header_key
from .workbooks import WORKBOOK_SUFFIXES as WORKBOOK_SUFFIXES
