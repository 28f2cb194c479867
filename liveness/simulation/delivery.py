"""Views as they are often passed on: exported by another decoder, or compressed as a video."""

import numpy as np

import lightfield as lf


def exported(field: lf.LightField) -> lf.LightField:
    """Return the views as 8-bit pictures, dark towards the aperture's rim and with no weights."""
    darkening = field.view_weights[..., None, None, None].astype(np.float32)
    return lf.LightField(lf.color.from_srgb(lf.color.to_srgb8(field.views * darkening)))


def compressed(field: lf.LightField, quantizer: int) -> lf.LightField:
    """Return the views after H.264, as one video that snakes through the grid.

    A codec predicts each view from its neighbours by shifting whole blocks in steps of a quarter
    of a pixel. That is far more than a face's relief, which it therefore flattens or distorts.
    """
    import av

    view_rows, view_cols, rows, cols, _ = field.shape
    order = np.arange(view_rows * view_cols).reshape(view_rows, view_cols)
    order[1::2] = order[1::2, ::-1]
    pictures = lf.color.to_srgb8(field.views).reshape(-1, rows, cols, 3)
    even = [(0, rows % 2), (0, cols % 2), (0, 0)]  # Colour is kept at half the resolution.

    encoder = av.CodecContext.create("libx264", "w")
    encoder.height, encoder.width, encoder.pix_fmt = rows + rows % 2, cols + cols % 2, "yuv420p"
    encoder.options = {"qp": str(quantizer), "preset": "veryfast", "threads": "1"}
    packets = []
    for time, index in enumerate(order.flat):
        frame = av.VideoFrame.from_ndarray(np.pad(pictures[index], even, "edge"), "rgb24")
        frame.pts = time
        packets += encoder.encode(frame)
    packets += encoder.encode(None)

    decoder = av.CodecContext.create("h264", "r")
    frames = [frame for packet in [*packets, None] for frame in decoder.decode(packet)]
    for index, frame in zip(order.flat, frames, strict=True):
        pictures[index] = frame.to_ndarray(format="rgb24")[:rows, :cols]
    return lf.LightField(lf.color.from_srgb(pictures).reshape(field.shape))
