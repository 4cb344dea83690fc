"""The keys of the Application's and the ApplicationSet's CRD, as of Argo CD 3.6."""

from helmidem.inputs.values.known_keys import KnownKeys

# A source's keys are held against SOURCE, and so only count for that source's release.
APPLICATION = KnownKeys(
    honoured="""
        source sources sourceHydrator.drySource project syncPolicy.syncOptions
        destination.name destination.namespace destination.server
        ignoreDifferences.group ignoreDifferences.kind ignoreDifferences.name ignoreDifferences.namespace
        ignoreDifferences.jsonPointers ignoreDifferences.jqPathExpressions ignoreDifferences.managedFieldsManagers
    """,
    harmless="""
        info revisionHistoryLimit sourceHydrator.syncSource sourceHydrator.hydrateTo
        syncPolicy.automated syncPolicy.retry syncPolicy.managedNamespaceMetadata
    """,
)
# `plugin` and `directory` have their own answers in the readers.
SOURCE = KnownKeys(
    honoured="""
        repoURL targetRevision path chart ref plugin directory
        helm.releaseName helm.namespace helm.kubeVersion helm.apiVersions helm.values helm.valuesObject
        helm.valueFiles helm.ignoreMissingValueFiles helm.skipCrds helm.skipTests helm.skipSchemaValidation
        helm.parameters.name helm.parameters.value helm.parameters.forceString
        helm.fileParameters.name helm.fileParameters.path
        kustomize.namespace kustomize.namePrefix kustomize.nameSuffix kustomize.images kustomize.replicas
        kustomize.patches kustomize.components kustomize.ignoreMissingComponents
        kustomize.commonAnnotations kustomize.commonAnnotationsEnvsubst
        kustomize.commonLabels kustomize.labelWithoutSelector kustomize.labelIncludeTemplates
        kustomize.kubeVersion kustomize.apiVersions
    """,
    harmless="""
        name helm.passCredentials helm.version
        kustomize.version kustomize.forceCommonAnnotations kustomize.forceCommonLabels
    """,
)
APPLICATION_SET = KnownKeys(
    honoured="generators goTemplate goTemplateOptions template.metadata template.spec templatePatch",
    # Nested selectors always apply since Argo CD 3.0.
    harmless="applyNestedSelectors ignoreApplicationDifferences preservedFields strategy syncPolicy",
)
# The generators that are run. Any other is named as a whole.
GENERATOR = KnownKeys(
    honoured="""
        list.elements list.elementsYaml list.template
        git.repoURL git.revision git.pathParamPrefix git.values git.template
        git.directories.path git.directories.exclude git.files.path git.files.exclude
        clusters.selector clusters.values clusters.flatList clusters.template
        matrix.generators matrix.template merge.generators merge.mergeKeys merge.template
    """,
    harmless="git.requeueAfterSeconds",
)
