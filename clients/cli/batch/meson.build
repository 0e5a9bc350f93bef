cli_deps += dependency('nettle')
cli_sources += files(
  'batch.c',
  'clip_list.c',
  'conflicts.c',
  'expand.c',
  'manifest.c',
  'meter.c',
  'places.c',
  'record.c',
  'session.c',
  'slurm.c',
  'stamp.c',
  'submit.c',
  'summary.c',
  'summary_page.c',
  'workers.c',
)
