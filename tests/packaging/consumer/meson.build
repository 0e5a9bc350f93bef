project('game', 'c')

executable('embed', 'embed.c', dependencies: dependency('sinew-solver', fallback: 'sinew'))
executable('tail', 'tail.c', dependencies: dependency('sinew-client', fallback: 'sinew'))
