"""How much helmidem takes on. docs/reference/limits.md lists these for users."""

MIB = 1 << 20

OUTPUT_BYTES = 128 * MIB
PROGRAM_MEMORY_BYTES = 4096 * MIB
CHART_BYTES = 100 * MIB  # unpacked, subcharts included; Helm's own limit on an archive
CHART_FILES = 20_000
SUBCHART_DEPTH = 16
YAML_DEPTH = 200
YAML_ALIASED_VALUES = 100_000  # in one file
JQ_SECONDS = 1.0  # of processor time, for one expression on one object
JQ_MEMORY_BYTES = 1024 * MIB
CAUSES_PER_FIELD = 8
FIX_RENDERS = 150
EXPLORE_RENDERS = 300
FORCED_RENDERS = 80  # that force the tests of volatile results in one release
