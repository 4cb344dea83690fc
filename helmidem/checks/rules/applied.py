"""The rules for what does not settle once it is applied."""

from helmidem.checks.rules.rule import Rule

RULES = (
    Rule(
        "non-string-metadata",
        "cluster",
        "a label or annotation that is not a string",
        "Labels and annotations hold strings. The API server refuses anything else in an object's own metadata. "
        "Inside a custom resource it may be accepted, and the controller then keeps failing on it.",
        "Quote the value, or pass it through `quote`. An annotation cannot refer to a Secret with `valueFrom`.",
    ),
    Rule(
        "shared-claim",
        "cluster",
        "two Services claim the same load balancer",
        "The cloud controller sets the load balancer up for each Service in turn, so each undoes the other.",
        "Give each Service its own load balancer, or put all of the ports in one Service.",
    ),
    Rule(
        "autoscaled-replicas",
        "cluster",
        "`replicas` is set on a workload that an autoscaler scales",
        "A HorizontalPodAutoscaler or a KEDA ScaledObject of the release writes the same field. Each deployment "
        "scales the workload back, or is refused over the conflict.",
        "Leave `replicas` out while autoscaling is on. The upgrade that drops it can scale to one pod until the "
        "autoscaler acts: pick a quiet time.",
        written_by=("kube-controller-manager", "keda"),
    ),
    Rule(
        "injected-ca-bundle",
        "cluster",
        "a `caBundle` that something else fills in",
        "A webhook, a CRD's conversion or an APIService has an empty or placeholder `caBundle`, or asks an injector "
        "for one. The injector writes the real one, and each deployment takes it away again or is refused.",
        "Leave the `caBundle` key out unless the chart has a certificate for it.",
        written_by=("cert-manager-cainjector", "cainjector"),
    ),
    Rule(
        "empty-tls-keys",
        "cluster",
        "a Secret with empty TLS keys, left for a program to fill",
        "The program writes its certificate into the Secret, and each deployment empties it again or is refused.",
        "Leave the keys out, in a Secret of type Opaque, or let the program make the Secret itself.",
        written_by=("the program that fills it",),
    ),
    Rule(
        "aggregated-rules",
        "cluster",
        "`rules` is set on an aggregated ClusterRole",
        "The controller manager writes the rules of a role that has an `aggregationRule`. Even an empty list "
        "claims the field.",
        "Leave `rules` out. Put rules of the chart's own in a role that the selector matches.",
        written_by=("clusterrole-aggregation-controller",),
    ),
    Rule(
        "patched-by-job",
        "cluster",
        "a field that the chart's own Job patches to another value",
        "The chart renders one value, and its Job writes another with `kubectl patch` or kube-webhook-certgen. The "
        "object never matches the manifest for long.",
        "Render the value that the Job sets, or leave the field to the Job.",
        written_by=("kubectl-patch", "kube-webhook-certgen"),
    ),
    Rule(
        "server-assigned",
        "cluster",
        "an empty value in a field that the server assigns",
        "The API server picks a Service's cluster IP, IP families and node ports, and a Job's selector. Argo CD "
        "reads an empty value or a null there as a wish to clear it.",
        "Render the key only where it has a value.",
    ),
    Rule(
        "expiring-job",
        "cluster",
        "a Job with a TTL that is no hook",
        "The cluster deletes the finished Job, so the deployer finds it missing and runs it again. With Argo CD's "
        "self-heal, that never ends.",
        "For Argo CD, annotate it with `argocd.argoproj.io/hook: Sync`. For Helm, make it a hook, unless pods wait "
        "for it; or leave the TTL out and name the Job by a hash of its inputs, since a Job cannot be changed.",
    ),
    Rule(
        "forced-replacement",
        "cluster",
        "an object that cannot be replaced, in a release whose upgrades replace every object",
        "With Helm's `--force`, an upgrade sends each object whole. That would empty a Job's selector, a bound "
        "claim's volume or a pod's node, which may not change, so the API server refuses it.",
        "Turn force off: `force_update` in Terraform, `upgrade.force` in a HelmRelease.",
    ),
    Rule(
        "duplicate-object",
        "cluster",
        "the same object is rendered twice",
        "Helm 3 refuses to install it. Helm 4 writes one and then the other on every upgrade.",
        "Give each its own name, or render only one.",
    ),
    Rule(
        "hook-never-deleted",
        "cluster",
        "an upgrade hook that Helm never deletes",
        "Helm creates a hook on each upgrade, and this one is still there from the last time: its delete policy has "
        "neither `before-hook-creation` nor `hook-succeeded`, or it is a CRD. Only a server-side apply gets past it.",
        "Add `before-hook-creation` to `helm.sh/hook-delete-policy`. Make a CRD an ordinary object, or put it in "
        "`crds/`.",
    ),
    Rule(
        "unknown-field",
        "cluster",
        "a field that its kind does not have",
        "The field is misspelt or in the wrong place, so it has no effect. A client-side apply drops it, and Argo CD "
        "always shows it as missing. A server-side apply refuses the object.",
        "Move the field to where it belongs, or leave it out.",
    ),
    Rule(
        "duplicate-key",
        "cluster",
        "two entries of a list have the same key",
        "Lists such as `env` and `ports` are merged by a key. A server-side apply refuses a list that has one twice.",
        "Render only the entry that is meant. In `env`, that is the later one.",
    ),
    Rule(
        "dropped-field",
        "cluster",
        "an empty field that the server does not keep",
        "The API server leaves `false`, `{}` and `[]` out of a CRD, an APIService and any object's metadata. Where "
        "Argo CD has no type for the object, it always shows them as missing.",
        "Leave the field out where it is empty.",
    ),
    Rule(
        "added-field",
        "cluster",
        "a field that the server adds to something that is replaced whole",
        "The API server adds `kind` to a claim template, `divisor` to a `resourceFieldRef`, and a CRD's defaults to "
        "the entries of a list. Argo CD then expects a sync to take them away, which none does.",
        "Write the field out, or turn on Argo CD's `ServerSideDiff=true`.",
    ),
    Rule(
        "overwritten-label",
        "cluster",
        "Helm overwrites the `app.kubernetes.io/managed-by` label",
        "Helm stores `Helm` in this label, whatever the chart says. Fleet compares the object with the manifest, so "
        "the bundle stays Modified.",
        "Set the label to `Helm`, or leave it out of the object's own metadata.",
    ),
    Rule(
        "null-entry",
        "cluster",
        "a key with no value",
        "In a map such as annotations, labels or `data`, the server stores a null as empty text, and a patch reads "
        "it as a wish to delete the key. In a custom resource, a server-side apply refuses it. In one of its "
        "lists, beside a default of the CRD's, Argo CD shows it as out of sync for good.",
        'Pass the value through `default "" | quote`, or render the key only where it has a value.',
    ),
    Rule(
        "ineffective-ignore",
        "cluster",
        "an `ignoreDifferences` rule that does not do its job",
        "A rule with the wrong group, name or pointer matches nothing. Without `RespectIgnoreDifferences=true`, "
        "a rule hides the difference but each sync still writes the new value.",
        "Leave `group` out for core kinds, write `~1` for `/` and `~0` for `~` in a key, and add "
        "`RespectIgnoreDifferences=true` to `syncOptions`.",
    ),
)
