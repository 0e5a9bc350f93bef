cli_deps += dependency('nettle')
cli_sources += files(
  'batch.c',
  'clip_list.c',
  'conflicts.c',
  'expand.c',
  'manifest.c',
  'places.c',
  'progress.c',
  'record.c',
  'session.c',
  'stamp.c',
  'summary.c',
  'summary_page.c',
  'workers.c',
)
if not is_windows
  cli_sources += files('slurm.c', 'submit.c')
endif
