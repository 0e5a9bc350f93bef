cli_sources += files(
  'body.c',
  'clips.c',
  'export.c',
  'face.c',
  'hair.c',
  'physics.c',
  'sample.c',
  'skeleton.c',
  'skirt.c',
  'surface.c',
)
