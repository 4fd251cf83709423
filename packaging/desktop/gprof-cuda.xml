<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-gprof-cuda-trace">
    <comment>gprof-cuda trace</comment>
    <icon name="gprof-cuda"/>
    <glob pattern="*.gprof"/>
    <magic>
      <match type="string" offset="0" value="\x89GPCUDA\n"/>
    </magic>
  </mime-type>
</mime-info>
