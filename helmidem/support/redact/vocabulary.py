"""The words of which Helm, Go and helmidem make their reasons. Standing among the values does not make one a secret."""

_WORDS = """
above access additional address after alias aliases aliasing allowed allof already anchor annotations anyof apiversion
argument arguments args array asks assertion assign available base64 been before beginning block bool boolean both
build byte bytes call called calling cannot certificate character characters chart charts check code collection colon
command comment comparison condition connect connection constant contain contains content context conversion convert
converting could data debug declaration decode decoding default define defined definition denied dependencies
dependency depth dereference dial directory division document does download duplicate during each element else empty
encode entry enum equal error errors escape evaluate evaluating exceeded excessive execute executing execution exist
exists expected explicit failed failure false fetch field fields file files find flag float float64 flow following
forbidden format found from function give given gotpl greater handle have helm host http https illegal include
incompatible indentation index indicator input install instead int64 integer interface invalid item items iterate json
keys kind kubernetes kubeversion labels least length less level limit line list literal load local long looking lookup
malformed many manifest mapping match maximum meet metadata method minimum missing more most must name named namespace
nested node null number numeric object offset oneof only open operand operation output over panic parse parsing pass
path pattern permission pipeline pointer program properties property provided quoted range read recursion reference
referenced reflect refused regular release releaseutil render rendering repository request required requires resource
response runtime scalar scanning schema schemas sequence server should signal simple simplehead slice spec
specifications start status stream string strings struct such supported symbol syntax table template templates text
than that this time timeout token true type types unable unauthorized unclosed undefined unexpected unknown unmarshal
unmarshaling unrecognized unsupported unterminated upgrade used util valid validating validation value values variable
version want when where which while with within without wrong yaml zero
"""

HELM_WORDS = frozenset(_WORDS.split())
