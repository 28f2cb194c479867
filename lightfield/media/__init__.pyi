from .guards import check_size, reading
from .headers import PICTURE_SUFFIXES, VIDEO_SUFFIXES, Header, peek_picture
from .pictures import Picture, read_image, read_picture
from .tone import LINEAR, SRGB, Tone, choose_tone, srgb_profile
from .videos import video_frames
from .writing import DEEP_SUFFIXES, data_uri, deep_png, encode_image, image_uri, write_image

__all__ = [
    "DEEP_SUFFIXES",
    "LINEAR",
    "PICTURE_SUFFIXES",
    "SRGB",
    "VIDEO_SUFFIXES",
    "Header",
    "Picture",
    "Tone",
    "check_size",
    "choose_tone",
    "data_uri",
    "deep_png",
    "encode_image",
    "image_uri",
    "peek_picture",
    "read_image",
    "read_picture",
    "reading",
    "srgb_profile",
    "video_frames",
    "write_image",
]
