from .batches import pixels_of as pixels_of
from .calibration import calibration_pictures as calibration_pictures
from .exif import read_exif as read_exif
