preview_page = custom_target(
  'preview-page',
  input: ['embed.py', 'page/index.html'],
  output: 'page.c',
  command: [find_program('python3'), '@INPUT@', '@OUTPUT@'],
  depend_files: files(
    '../../web/overlay/elements.js',
    '../../web/overlay/inspection.js',
    '../../web/overlay/overlay.js',
    '../../web/overlay/pen.js',
    '../../web/overlay/space.js',
    '../../web/overlay/theme.css',
    'page/bake.js',
    'page/binding.js',
    'page/character.js',
    'page/columns.js',
    'page/comparison.js',
    'page/framing.js',
    'page/layout.css',
    'page/main.js',
    'page/orbit.js',
    'page/plot.js',
    'page/shaders.js',
    'page/stage.js',
  ),
)

preview_sources = [files('character.c', 'columns.c', 'preview.c'), preview_page]
