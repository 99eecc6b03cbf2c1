"""PNG from its specification and zlib alone, as a check on dew that owes nothing to libpng."""
import struct
import zlib

import numpy as np

SIGNATURE = b"\x89PNG\r\n\x1a\n"
GREY, RGB, PALETTE, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6
CHANNELS = {GREY: 1, RGB: 3, PALETTE: 1, GREY_ALPHA: 2, RGBA: 4}
# The top, the left, and the steps down and across, of each pass.
ADAM7 = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1)]


def chunk(name, body):
    return struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))


def packed(row, depth):
    return np.packbits(row.reshape(-1, 1) >> np.arange(depth)[::-1] & 1).tobytes()


def write(path, samples, kind, depth, interlaced=False, chunks=b"", claimed=None):
    """`samples` is [row, column, channel]. `claimed` is a false height and width for the header."""
    height, width = claimed or samples.shape[:2]
    passes = [samples[y::down, x::across] for y, x, down, across in ADAM7] if interlaced else [samples]
    rows = b"".join(b"\0" + packed(row, depth) for part in passes if part.size for row in part)
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, kind, 0, 0, interlaced))
    with open(path, "wb") as file:
        file.write(SIGNATURE + header + chunks + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b""))


def read(path):
    """The samples of a picture of 8 or 16 bits that is not interlaced."""
    with open(path, "rb") as file:
        data = file.read()
    width, height, depth, kind = struct.unpack(">IIBB", data[16:26])
    at, stream = len(SIGNATURE), b""
    while at < len(data):
        size, name = struct.unpack(">I4s", data[at:at + 8])
        stream += data[at + 8:at + 8 + size] if name == b"IDAT" else b""
        at += size + 12
    rows = np.frombuffer(zlib.decompress(stream), np.uint8).reshape(height, -1)
    step = CHANNELS[kind] * depth // 8
    out = np.zeros((height + 1, (width + 1) * step), int)
    for y, row in enumerate(rows, 1):
        for x, byte in enumerate(row[1:], step):
            left, up, corner = out[y, x - step], out[y - 1, x], out[y - 1, x - step]
            paeth = min((left, up, corner), key=lambda near: abs(left + up - corner - near))
            out[y, x] = (byte + (0, left, up, (left + up) // 2, paeth)[row[0]]) % 256
    samples = np.frombuffer(out[1:, step:].astype(np.uint8).tobytes(), ">u%d" % (depth // 8))
    return samples.reshape(height, width, -1)
