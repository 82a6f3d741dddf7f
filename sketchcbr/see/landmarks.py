"""Named parts of MediaPipe's face mesh. Left and right are the picture's, not the sitter's."""

import numpy as np

# Jin et al., Fig. 3: 67 feature points, each in one of nine regions.
REGIONS = {
    "left brow": (70, 105, 107, 55, 52, 53),
    "right brow": (300, 334, 336, 285, 282, 283),
    "left eye": (33, 160, 159, 158, 133, 153, 145, 144),
    "right eye": (263, 387, 386, 385, 362, 380, 374, 373),
    "nose": (168, 217, 129, 98, 2, 327, 358, 437, 195, 4),
    "mouth": (61, 39, 0, 269, 291, 405, 17, 181, 81, 13, 311, 402, 14, 178),
    "left cheek": (127, 234, 132, 172, 136),
    "right cheek": (356, 454, 361, 397, 365),
    "chin": (150, 176, 152, 400, 379),
}
KINDS = np.array([name.split()[-1] for name in REGIONS])  # Each region's name without its side
POINTS = np.concatenate(list(REGIONS.values()))  # (67,) indices into the mesh
REGION_OF_POINT = np.repeat(np.arange(len(REGIONS)), [len(points) for points in REGIONS.values()])

# fmt: off
JAW = [234, 93, 132, 58, 172, 136, 150, 149, 176, 148, 152, 377, 400, 378, 379, 365, 397, 288, 361, 323, 454]
OVAL = [*JAW, 356, 389, 251, 284, 332, 297, 338, 10, 109, 67, 103, 54, 21, 162, 127]
UPPER_LIDS = ([33, 246, 161, 160, 159, 158, 157, 173, 133], [263, 466, 388, 387, 386, 385, 384, 398, 362])
LOWER_LIDS = ([33, 7, 163, 144, 145, 153, 154, 155, 133], [263, 249, 390, 373, 374, 380, 381, 382, 362])
EYES = tuple(upper + lower[-2:0:-1] for upper, lower in zip(UPPER_LIDS, LOWER_LIDS, strict=True))
IRISES = ([468, 469, 470, 471, 472], [473, 474, 475, 476, 477])  # The centre, then four on the rim.
BROWS = ([70, 63, 105, 66, 107, 55, 65, 52, 53, 46], [300, 293, 334, 296, 336, 285, 295, 282, 283, 276])
UPPER_LIP = [61, 185, 40, 39, 37, 0, 267, 269, 270, 409, 291]
LOWER_LIP = [61, 146, 91, 181, 84, 17, 314, 405, 321, 375, 291]
MOUTH_TOP = [78, 191, 80, 81, 82, 13, 312, 311, 310, 415, 308]
MOUTH_BOTTOM = [78, 95, 88, 178, 87, 14, 317, 402, 318, 324, 308]
LIPS, MOUTH = UPPER_LIP + LOWER_LIP[::-1], MOUTH_TOP + MOUTH_BOTTOM[::-1]  # Closed outlines
NOSE_BASE = [129, 64, 98, 97, 2, 326, 327, 294, 358]
SKIN = [50, 101, 118, 117, 205, 36, 280, 330, 347, 346, 425, 266, 195, 197, 5, 9, 151]  # Seldom under hair.
# fmt: on
CHIN = 152


def face_unit(mesh: np.ndarray) -> float:
    """Return a face's size, on average the distance between its pupils.

    It is measured in three dimensions, so that turning the head does not change it.
    """
    points = mesh[POINTS]
    return float(np.sqrt(((points - points.mean(0)) ** 2).sum(1).mean())) * 1.1


def yaw(mesh: np.ndarray) -> float:
    """Return how far the head is turned from the camera, in degrees."""
    x, y, z = mesh[454] - mesh[234]
    return float(np.degrees(np.arctan2(abs(z), np.hypot(x, y))))
