cli_sources += files(
  'chains.c',
  'convert.c',
  'detect.c',
  'document.c',
  'fit.c',
  'init.c',
  'links.c',
  'names.c',
  'patches.c',
  'ring.c',
  'tree.c',
  'volumes.c',
)
