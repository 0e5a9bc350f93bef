cli_sources += files(
  'body.c',
  'clips.c',
  'cloth.c',
  'export.c',
  'face.c',
  'hair.c',
  'physics.c',
  'sample.c',
  'skeleton.c',
  'surface.c',
  'wardrobe.c',
)
