executable('play_asset', 'play_asset.c', dependencies: assets_dep)
