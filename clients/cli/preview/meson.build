preview_page = custom_target(
  'preview-page',
  input: ['embed.py', 'page/index.html'],
  output: 'page.c',
  command: [find_program('python3'), '@INPUT@', '@OUTPUT@'],
  depend_files: files(
    'page/bake.js',
    'page/binding.js',
    'page/character.js',
    'page/columns.js',
    'page/comparison.js',
    'page/elements.js',
    'page/framing.js',
    'page/inspection.js',
    'page/layout.css',
    'page/main.js',
    'page/orbit.js',
    'page/overlay.js',
    'page/pen.js',
    'page/plot.js',
    'page/shaders.js',
    'page/space.js',
    'page/stage.js',
    'page/theme.css',
  ),
)

preview_sources = [files('character.c', 'columns.c', 'preview.c'), preview_page]
