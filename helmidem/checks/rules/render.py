"""The rules for what differs between renders or revisions."""

from helmidem.checks.rules.rule import Rule

RULES = (
    Rule(
        "generated-certificate",
        "render",
        "a new certificate on every render",
        "`genCA`, `genSignedCert`, `genSelfSignedCert` and their `WithKey` forms make a new serial number, and "
        "most a new key, on each call. Running pods keep the old certificate while new ones get the new, so "
        "they can stop trusting each other.",
        "Let cert-manager issue the certificate, or take the name of an existing Secret as a value. A `lookup` "
        "of the installed Secret keeps it under Helm and Flux only.",
    ),
    Rule(
        "generated-key",
        "render",
        "a new private key on every render",
        "`genPrivateKey` makes another key on each call. What was signed or encrypted with the last one can no "
        "longer be verified or read.",
        "Take the key, or the name of a Secret that holds it, as a value.",
    ),
    Rule(
        "random-value",
        "render",
        "a new random value on every render",
        "`randAlphaNum` and the other `rand` functions, `uuidv4` and `shuffle` give another result on each call. A "
        "password made this way changes in the Secret but not in the database that was set up with it.",
        "Take the value, or the name of a Secret that holds it, as a value, with the call as its default. To "
        "restart pods when their configuration changes, annotate them with a checksum of that configuration.",
    ),
    Rule(
        "salted-hash",
        "render",
        "a new salt on every render",
        "`htpasswd`, `bcrypt` and `encryptAES` pick a new salt or IV on each call, so their output changes although "
        "their input does not.",
        "Take the finished hash or ciphertext as a value, with the call as its default.",
    ),
    Rule(
        "clock",
        "render",
        "the time of the render",
        "`now` and `ago` read the clock. So do the `date` functions when they are given anything but a time or an "
        "integer, and a number from a values file is a float. Two renders in a row may well agree: the finding "
        "says how often the text changes.",
        "Remove the timestamp, or take it as a value. `helm history` already records when a release was deployed.",
    ),
    Rule(
        "map-order",
        "render",
        "a map's entries in another order on every render",
        "`keys` and `values` return a map's entries in no fixed order. With few entries, two renders often agree.",
        "Pipe `keys` through `sortAlpha`, or `range` over the map itself, which is ordered.",
    ),
    Rule(
        "release-revision",
        "render",
        "the revision number, which every upgrade raises",
        "`.Release.Revision` is always 1 in `helm template`, so a diff of two renders misses it. An operator "
        "compares the next revision with the current one, always finds a difference, and upgrades again.",
        "To run a Job again when its input changes, name it by a hash of that input, or make it a hook.",
    ),
    Rule(
        "install-or-upgrade",
        "render",
        "an upgrade renders this differently from an install",
        "What is rendered under `.Release.IsInstall` is deleted by the first upgrade, and what is rendered under "
        "`.Release.IsUpgrade` is added by it. Argo CD renders every sync as an install.",
        "Render the same objects in both modes. To keep a generated Secret, read it back with `lookup` or let "
        "the user bring it; for one-time work, use a `post-install` hook.",
    ),
    Rule(
        "lookup-drift",
        "render",
        "what `lookup` reads back changes the render",
        "The chart reads its own objects from the cluster and writes something else. Most often it encodes "
        "Secret data that is base64 already, so the value gains a layer on each upgrade.",
        "Write back exactly what was read: `.data` from `lookup` is base64, so use it as it is or `b64dec` it.",
    ),
    Rule(
        "capabilities-drift",
        "render",
        "the render changes once the cluster serves the release's own API",
        "The chart asks `.Capabilities.APIVersions` for an API whose CustomResourceDefinition it brings itself, so "
        "the answer changes after the install. A CRD that is rendered only while its API is absent is deleted by "
        "the first upgrade, with all of its objects, and made again by the next.",
        "Do not test for the chart's own API. Render the CRD under a value, or put it in `crds/`.",
    ),
    Rule(
        "host-lookup",
        "render",
        "getHostByName may give another address on each render",
        "Helm gives an empty text for it, unless the deployer turns DNS on, as Fleet does by default. It then picks "
        "one of the name's addresses at random.",
        "Use the host's name, or pass its address as a value. Ignore this if the name has one address that never "
        "changes.",
    ),
    Rule(
        "upgrade-refused",
        "render",
        "the chart refuses an upgrade with unchanged values",
        "The chart installs, and then calls `fail` or breaks when it is rendered as an upgrade. Some do so only "
        "where `lookup` finds nothing, as in the render that operator-sdk compares. It is a warning where the "
        "refusal lasts only until the program has filled a Secret that the chart installs empty.",
        "Pass the values that the message asks for, from the first install on.",
    ),
    Rule(
        "placeholder-value",
        "render",
        "a placeholder from a fix is still in the values",
        "Where a chart takes a password or a key only as a value, a fix holds a made-up one such as "
        "`REPLACE-ME-1a2b`. Anyone can work it out, and deploying it replaces the installed release's own.",
        "Put your own value in its place, in values that are encrypted or come from a Secret. On an installed "
        "release, use the value that it has now.",
    ),
    Rule(
        "unexplained",
        "render",
        "differs between renders, and no call explains it",
        "Two renders of the untouched chart differ here, but no single call is the cause. Known causes: "
        "`toYaml` on keys that mix digits and letters (`1g`, `2g`, `10g`), `AsConfig` or `AsSecrets` over files "
        'with the same base name, `printf "%v"` of the context, and template text built at render time.',
        "Run `helm template` twice and read the template that the object comes from. `range` over a map, and "
        "`toJson`, keep a fixed order.",
    ),
)
