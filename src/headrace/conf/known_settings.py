"""Every setting that Spark 4.2 and Delta Lake list, and those of Databricks' documentation.

A name that ends in `.*` stands for a family. A whole name wins over a family, and a longer family over a shorter.
tests/conf checks the lists against Spark's jars, and has a case for each setting that is followed.
"""

from __future__ import annotations

from typing import TypeVar

from headrace.conf.refusal import Refusal

_T = TypeVar("_T")

_SQL, _LEGACY, _DATABRICKS, _DELTA = "spark.sql.", "spark.sql.legacy.", "spark.databricks.", "spark.databricks.delta."


def _names(prefix: str, names: str) -> set[str]:
    return {prefix + name for name in names.split()}


def _under(prefix: str, entries: dict[str, _T]) -> dict[str, _T]:
    """A key may hold several names, with spaces between them."""
    return {prefix + name: entry for names, entry in entries.items() for name in names.split()}


FLAG, NUMBER, _ANY = "true false", "a whole number", ""
_REBASE_MODES = "CORRECTED LEGACY EXCEPTION"

#: By both engines, or by PySpark's client. Each has the values that it can take.
FOLLOWED_BY_ENGINE = _under(_SQL, {
    "session.timeZone": _ANY,
    "mapKeyDedupPolicy": "EXCEPTION LAST_WIN",
    "legacy.timeParserPolicy": "CORRECTED LEGACY EXCEPTION",
    "execution.pandas.structHandlingMode": "legacy row dict",
    "cteRecursionLevelLimit cteRecursionRowLimit": NUMBER,
    """groupByAliases parser.quotedRegexColumnNames decimalOperations.allowPrecisionLoss function.concatBinaryAsString
    function.eltOutputAsString legacy.parser.havingWithoutGroupByAsWhere legacy.allowParameterlessCount
    legacy.allowStarWithSingleTableIdentifierInCount legacy.codingErrorAction legacy.javaCharsets""": FLAG,
    """ansi.enabled caseSensitive jsonGenerator.ignoreNullFields execution.pandas.convertToArrowArraySafely
    execution.pandas.inferPandasDictAsMap execution.pyspark.binaryAsBytes execution.pythonUDF.arrow.enabled
    execution.pythonUDF.pandas.preferIntExtensionDtype
    execution.pythonUDTF.arrow.enabled legacy.execution.pandas.groupedMap.assignColumnsByName
    legacy.execution.pythonUDF.pandas.conversion.enabled
    pyspark.inferNestedDictAsStruct.enabled pyspark.legacy.inferArrayTypeFromFirstElement.enabled
    pyspark.legacy.inferMapTypeFromFirstPair.enabled""": FLAG,
})  # fmt: skip

#: By our own statements, readers, writers, streams and pipelines, on every engine.
FOLLOWED_BY_HEADRACE = {
    **_under(_SQL, {
        """orderByOrdinal groupByOrdinal variable.substitute files.ignoreCorruptFiles files.ignoreMissingFiles
        parquet.mergeSchema orc.mergeSchema parquet.binaryAsString parquet.inferTimestampNTZ.enabled
        legacy.parquet.nanosAsLong sources.partitionColumnTypeInference.enabled""": FLAG,
        "storeAssignmentPolicy": "ANSI LEGACY STRICT",
        "sources.partitionOverwriteMode": "STATIC DYNAMIC",
        "parquet.datetimeRebaseModeInRead parquet.int96RebaseModeInRead": _REBASE_MODES,
        "parquet.compression.codec": "snappy none uncompressed gzip lzo brotli lz4 lz4_raw zstd",
        "streaming.multipleWatermarkPolicy": "min max",
        "files.maxRecordsPerFile": NUMBER,
        "sources.default columnNameOfCorruptRecord streaming.checkpointLocation": _ANY,
    }),
    **_under(_DELTA, {
        """schema.autoMerge.enabled retentionDurationCheck.enabled replaceWhere.constraintCheck.enabled
        changeDataFeed.timestampOutOfRange.enabled withEventTimeOrder.enabled""": FLAG,
        "properties.defaults.* commitInfo.userMetadata write.txnAppId write.txnVersion": _ANY,
        """lastCommitVersionInSession streaming.allowSourceColumnDrop streaming.allowSourceColumnRename
        streaming.allowSourceColumnRenameAndDrop streaming.allowSourceColumnTypeChange""": _ANY,
    }),
    **_under(_DATABRICKS, {
        "sql.rescuedDataColumn.filePath.enabled": FLAG,
        "sql.initial.catalog.name": _ANY,
        "cloudFiles.schemaInference.sampleSize.numFiles cloudFiles.schemaInference.sampleSize.numBytes": _ANY,
    }),
    **_under("pipelines.", {
        """trigger.interval maxFlowRetryAttempts numUpdateRetryAttempts reset.allowed dropInactiveTables
        incompatibleViewCheck.enabled""": _ANY,
    }),
}  # fmt: skip

#: Older names, and the setting that each stands for.
RENAMED = {
    **{
        f"{_LEGACY}{format}.{kind}RebaseModeIn{use}": f"{_SQL}{format}.{kind}RebaseModeIn{use}"
        for format, kind in (("parquet", "datetime"), ("parquet", "int96"), ("avro", "datetime"))
        for use in ("Read", "Write")
    },
    f"{_DATABRICKS}sql.initial.catalog.namespace": f"{_DATABRICKS}sql.initial.catalog.name",
}

#: Harmless: how an engine plans and computes, and how much it takes on. Apache Spark is told of these.
TUNING = _names(_SQL, """
    adaptive.* alwaysInlineCommonExpr analyzer.* autoBroadcastJoinThreshold broadcastTimeout cartesianProductExec.*
    cbo.* codegen.* columnVector.* constraintPropagation.enabled cteRecursionAnchorRowsLimitToConvertToLocalRelation
    cteRelationDefMaxRows.enabled debug.maxToStringFields defaultSizeInBytes exchange.reuse execution.*
    files.maxPartitionBytes files.maxPartitionNum files.minPartitionNum files.openCostInBytes join.*
    lazySetOperatorOutput.enabled leafNodeDefaultParallelism limit.* maxBroadcastTableSize maxSinglePartitionBytes
    maxConcurrentOutputFileWriters maxMetadataStringLength maxPlanStringLength objectHashAggregate.*
    optimizeNullAwareAntiJoin optimizeNullAwareAntiJoin.* optimizer.* orderingAwareLimitOffset pivotMaxValues planner.*
    parquet.aggregatePushdown parquet.columnarReaderBatchSize parquet.enableNestedColumnVectorizedReader
    parquet.enableNullTypeVectorizedReader parquet.enableVectorizedReader parquet.filterPushdown
    parquet.filterPushdown.* parquet.pushdown.* parquet.recordLevelFilter.enabled pyspark.* python.* redaction.*
    requireAllClusterKeysForCoPartition requireAllClusterKeysForDistribution sessionWindow.* shuffle.*
    shuffleDependency.* shuffledHashJoinFactor sort.* sortMergeJoinExec.* subexpressionElimination.*
    transposeMaxValues unionOutputPartitioning useCommonExprIdForAlias window.* windowExec.*
""")  # fmt: skip

#: Harmless: each only lets through what Spark would otherwise reject. What Headrace rejects still fails by name.
PERMITS = _names(_SQL, """
    analyzer.allowSubqueryExpressionsInLambdasOrHigherOrderFunctions analyzer.failAmbiguousSelfJoin
    analyzer.strictDataFrameColumnResolution collation.* function.protobufExtensions.enabled geospatial.enabled
    insertNestedTypeCoercion.enabled listagg.allowDistinctCastWithOrder.enabled mergeNestedTypeCoercion.enabled
    execution.pythonUDF.pandas.intToDecimalCoercionEnabled path.enabled
    scripting.continueHandlerEnabled scripting.cursorEnabled timeType.enabled
    tvf.allowMultipleTableArguments.enabled
""") | _names(_LEGACY, """
    allowAutoGeneratedAliasForView allowEmptySchemaWrite allowHashOnMapType allowNegativeScaleOfDecimal
    allowNonEmptyLocationInCTAS allowSessionVariableInPersistedView allowTempViewCreationWithMultipleNameparts
    allowUntypedScalaUDF avro.allowIncompatibleSchema doLooseUpcast parseQueryWithoutEof
    scalarSubqueryAllowGroupByNonEqualityCorrelatedPredicate setCommandRejectsSparkCoreConfs
    skipTypeValidationOnAlterPartition
""")  # fmt: skip

#: Harmless: hosting, logs, caches, the layout of files and state, Delta's checks of itself, and the settings of
#: features that Headrace refuses as a whole, such as JDBC, Hive tables and buckets. Those of Delta that only lift a
#: check are here too. No engine is told of these.
HOSTING = _names(_SQL, """
    addPartitionInBatch.size artifact.* assumeAnsiFalseIfNotPersisted.enabled avro.* broadcastExchange.* bucketing.*
    cache.* catalog.* catalogImplementation classic.* cli.* codegen.cache.maxEntries codegen.comments connect.*
    csv.filterPushdown.enabled csv.parser.* dataFrameQueryContext.enabled dataSource.* dataframeCache.*
    datetime.java8API.enabled debug defaultCacheStorageLevel defaultColumn.allowedProviders
    defaultUrlStreamHandlerFactory.enabled error.messageFormat event.* expressionTreeChangeLog.*
    extendedExplainProviders extensions extensions.* fileSource.insert.enforceNotNull filesourceTableRelationCacheSize
    hive.* inMemoryColumnarStorage.* inMemoryTableScanStatistics.* json.filterPushdown.enabled json.useUnsafeRow
    lightweightPlanChangeValidation maven.* metadataCacheTTLSeconds nameResolutionLog.* orc.*
    parquet.fieldId.read.ignoreMissing parquet.fieldId.write.enabled parquet.output.committer.class
    parquet.respectSummaryFiles parquet.variant.* parquet.writeLegacyFormat parser.eagerEvalOfUnresolvedInlineTable
    parser.manageParserCaches parser.parserDfaCacheFlushRatio parser.parserDfaCacheFlushThreshold pipelines.*
    planChangeLog.* planChangeValidation queryExecutionListeners readSideCharPadding repl.* resultQueryStage.*
    runCollationTypeCastsBeforeAliasAssignment.enabled scriptTransformation.* selfJoinAutoResolveAmbiguity session.*
    shuffleExchange.* sources.* stackTracesInDataFrameContext statistics.* streaming.* subquery.* thriftServer.*
    thriftserver.* truncateTable.* types.framework.enabled udt.* ui.* variant.* view.maxNestedViewDepth warehouse.dir
    xml.variant.*
""") | _names(_LEGACY, """
    addSingleFileInAddFile blockCreateTempTableUsingProvider bucketedTableScan.* collationAwareHashFunctions dataset.*
    db2.* emptyCurrentDBInCli hive.* mssqlserver.* mysql.* oracle.* postgres.* readFileSourceTableCacheIgnoreOptions
    replaceDatabricksSparkAvro.enabled respectNullabilityInTextDatasetConversion
    sessionInitWithConfigDefaults useV1Command v1IdentifierNoCatalog
""") | _names(_DELTA, """
    adaptiveMetadataTree.* allFilesInCrc.* alwaysCollectStats.enabled amt.* autoCompact.* backfill.* catalog.*
    changelogV2.enabled checkpoint.* checkpointSchema.* checkpointV2.* checksum.* checksumDVMetrics.enabled
    checksumDeletedRecordCountsHistogramMetrics.enabled clone.iceberg.* collectStats.* columnMapping.* command.*
    commandInvariantChecksThrow commandInvariantChecksUseUnreliable commit.* commitLock.enabled commitMetrics.*
    commitStats.force commitValidation.* conflictChecker.* conflictDetection.* convert.* coordinatedCommits.*
    delete.deletionVectors.persistent deletionVectors.* delta.log.* deltaLog.* dmlMetricsFromMetadata.enabled
    domainMetadatasInCrc.* dummyFileManager.* duplicateActionCheck.enabled emptyFileCheck.* enableTableRedirectFeature
    failOnPartitionValueParsingError featureEnablement.* fileSizeHistogramMetrics.enabled geo.*
    generatedColumn.partitionFilterOptimization.enabled history.* hms.* hudi.* iceberg.* import.* inCommitTimestamp.*
    includeTableIdInFileIndexComparison incremental.* insertOverwrite.removeMetrics.enabled insertReplaceOnOrUsing.*
    internalUdfOptimization.enabled isDeltaTable.* lastCheckpoint.* liquid.* loadFileSystemConfigsFromDataFrameOptions
    maxCommitAttempts maxNonConflictCommitAttempts maxSnapshotLineageLength merge.* metrics.*
    normalizePartitionValuesOnRead nullPartitionCheck.* numRecordsValidation.enabled optimize.*
    optimizeMetadataQuery.enabled optimizeWrite.* postCommitHook.* readProtocolAndMetadataFromChecksum.enabled
    replaceWhere.dataColumns.metrics.enabled requiredSparkConfsCheck.enabled rowTracking.* schema.removeExistsDefault
    schema.removeSparkInternalMetadata setTransactionsInCrc.* skipRedirectFeature skipping.* snapshot.* snapshotCache.*
    snapshotLoading.* snapshotPartitions spark.sql.delta.sharing.* stalenessLimit stats.* statsAsStructInCheckpoint.*
    streaming.* tableFeatures.* testOnly.* typeWidening.* uniform.* update.deletionVectors.persistent v2.enableMode
    vacuum.* variant.* variantShredding.* versionChecksum.* workAroundColonsInHadoopPaths.enabled
    write.dataFilesToSubdir write.utcTimestampPartitionValues writeChecksumFile.*
    autoOptimize.* multiClusterWrites.enabled preview.enabled targetFileSize tuneFileSizesForRewrites
    replace.protocolDowngradeAllowed restore.protocolDowngradeAllowed
    allowArbitraryProperties.enabled alter.* alterLocation.* alterTable.bypassCharVarcharToStringFix
    alterTable.changeColumn.* changeColumn.* changeDataFeed.allowTimeTravelOptionsForSchema checkLatestSchemaOnRead
    changeDataFeed.unsafeBatchReadOnIncompatibleSchemaChanges.enabled clusteredTable.* constraints.*
    delete.allowExistsSubquery formatCheck.enabled legacy.allowAmbiguousPathsInCreateTable
    partitionColumnValidity.enabled schema.typeCheck.enabled tablePropertyConstraintsCheck.enabled timeTravel.parsing.*
""") | _names(_DATABRICKS, """
    acl.* adaptive.* aggressiveWindowDownS cloudFiles.* cloudfetch.* cluster.* clusterUsageTags.* conda.*
    dataLineage.* driver.* driverNfs.* execution.timeout hive.* io.* isv.* libraryIsolation.* mlflow.* optimizer.*
    passthrough.* photon.* preemption.* pyspark.* python.* queryWatchdog.* remoteFiltering.* repl.* service.*
    sql.files.prorateMaxPartitionBytes.enabled sql.nativeXmlDataSourcePreview.enabled streaming.* unityCatalog.*
    workspaceUrl
""") | _names("pipelines.", """
    id catalog schema advancedAutoscaling.* autoOptimize.* cdc.tombstoneGCThresholdInSeconds
    cdc.tombstoneGCFrequencyInSeconds applyChangesPreviewEnabled channel clusterShutdown.delay enableTrackHistory
    enzyme.* metastore.* useSharedClusters
""")  # fmt: skip

_STATISTICS = "stddev std stddev_samp stddev_pop variance var_samp var_pop skewness kurtosis corr covar_pop covar_samp"
_CASTS, _COMPARISONS = "cast try_cast", "== != < <= > >= <=> in between"
_NEW_MAPS = "map map_from_arrays map_from_entries map_concat transform_keys"
_PARSERS = "to_date try_to_date to_timestamp try_to_timestamp unix_timestamp to_unix_timestamp"
_SUBQUERY, _GROUPING_SETS = r"\(\s*SELECT\b", r"\b(GROUPING\s+SETS|ROLLUP|CUBE)\b"

#: Apache Spark follows these, so they are refused only on the embedded engine.
NEEDS_SPARK = {
    **_under(_SQL, {
        "allowNamedFunctionArguments": Refusal("true", sql="=>"),
        "analyzer.lowerEmptyGroupingSetToGlobalAggregate.enabled": Refusal("true", "grouping sets", sql=_GROUPING_SETS),
        "analyzer.preferColumnOverLcaInArrayIndex": Refusal("true", sql=r"\[\s*[a-z_`]"),
        "binaryOutputStyle": Refusal("hex_discrete", "show", "to_csv"),
        "chunkBase64String.enabled": Refusal("true", functions="base64"),
        "enforceTypeCoercionBeforeUnionDeduplication.enabled": Refusal("true", sql=r"\bUNION\b"),
        "execution.arrow.pyspark.validateSchema.enabled": Refusal("false", "mapInPandas and mapInArrow"),
        "icu.caseMappings.enabled": Refusal("true", functions="upper ucase lower lcase initcap"),
        "lateralColumnAlias.enableImplicitResolution": Refusal("true", "queries"),
        "mapZipWithUsesJavaCollections": Refusal("true", functions="map_zip_with"),
        """optimizer.decorrelateExistsSubqueryLegacyIncorrectCountHandling.enabled
        optimizer.decorrelateSubqueryLegacyIncorrectCountHandling.enabled""": Refusal("false", sql=_SUBQUERY),
        "optimizer.decorrelateSubqueryPreventConstantHoldingForCountBug.enabled": Refusal("true", sql=_SUBQUERY),
        "prioritizeOrdinalResolutionInSort.enabled": Refusal("true", sql=r"\b(ORDER|SORT)\s+BY\b"),
        "variant.allowDuplicateKeys": Refusal("false", functions="parse_json try_parse_json"),
        "variant.validateUnicodeInJsonParsing": Refusal("true", functions="parse_json try_parse_json"),
    }),
    **_under(_LEGACY, {
        "allowNullComparisonResultInArraySort": Refusal("false", functions="array_sort"),
        "allowZeroIndexInFormatString": Refusal("false", functions="format_string printf"),
        "castComplexTypesToString.enabled": Refusal("false", functions=f"{_CASTS} string", operands="array map struct"),
        "createEmptyCollectionUsingStringType": Refusal("false", functions="array map"),
        "decimal.retainFractionDigitsOnTruncate": Refusal(
            "false", functions=f"{_COMPARISONS} when if coalesce nvl greatest least array", operands="decimal"
        ),
        "disableMapKeyNormalization": Refusal("false", functions=_NEW_MAPS),
        "duplicateBetweenInput": Refusal("false", functions="between"),
        "earlyEvalCurrentTime": Refusal("false", functions="now current_timestamp"),
        "execution.pythonUDTF.pandas.conversion.enabled": Refusal("false", "table functions in Python"),
        "followThreeValuedLogicInArrayExists": Refusal("true", functions="exists"),
        "groupingIdWithAppendedUserGroupBy integerGroupingId": Refusal("false", "grouping sets", sql=_GROUPING_SETS),
        "histogramNumericPropagateInputType": Refusal("true", functions="histogram_numeric"),
        "inSubqueryNullability scalarSubqueryCountBugBehavior": Refusal("false", sql=_SUBQUERY),
        "literal.pickMinimumPrecision": Refusal("true", functions="+ - * / %", operands="decimal"),
        "lpadRpadAlwaysReturnString": Refusal("false", functions="lpad rpad", operands="binary"),
        "negativeIndexInArrayInsert": Refusal("false", functions="array_insert"),
        "nullInEmptyListBehavior": Refusal("false", functions="in"),
        "percentileDiscCalculation": Refusal("false", functions="percentile_disc"),
        "raiseErrorWithoutErrorClass": Refusal("false", functions="raise_error assert_true"),
        "sizeOfNull": Refusal("true", functions="size cardinality", only_outside_ansi=True),
        "statisticalAggregate": Refusal("false", functions=_STATISTICS),
        "timeParserPolicy": Refusal("CORRECTED LEGACY", functions=_PARSERS, only_outside_ansi=True),
        "truncateForEmptyRegexSplit": Refusal("false", functions="split"),
        "typeCoercion.datetimeToString.enabled": Refusal(
            "false", functions=_COMPARISONS, operands="date timestamp", only_outside_ansi=True
        ),
    }),
}  # fmt: skip

_FILE_READS = "reading csv, reading json, reading xml, reading parquet, reading orc, reading avro, reading text"
_ROW_WRITES = "WRITE, STREAMING UPDATE, COPY INTO, MERGE, UPDATE"
_SIZED_TEXT = r"\b(VAR)?CHAR(ACTER)?\s*\("

#: Headrace parses SQL, reads files and writes tables itself, so these are refused on every engine.
REFUSED = {
    **_under(_SQL, {
        "ansi.doubleQuotedIdentifiers": Refusal("false", sql='"'),
        "ansi.enforceReservedKeywords": Refusal("false", sql=r"\w+"),
        "ansi.relationPrecedence": Refusal("false", sql=r"\bJOIN\b"),
        "avro.datetimeRebaseModeInRead": Refusal("CORRECTED", "reading avro"),
        "charAsVarchar preserveCharVarcharTypeInfo": Refusal("false", sql=_SIZED_TEXT),
        "crossJoin.enabled": Refusal("true", "joins", sql=r"\bJOIN\b|\bFROM\b[^()]*,"),
        "defaultCatalog": Refusal("spark_catalog main", "reading tables, writing tables"),
        "defaultColumn.enabled": Refusal("true", sql=r"\bDEFAULT\b(?!\.)"),
        "defaultColumn.useNullsForMissingDefaultValues": Refusal("true", sql=r"\bINSERT\b"),
        "defaultPath": Refusal("", "queries"),
        "dropTableOnView.enabled": Refusal("true", sql=r"\bDROP\s+TABLE\b"),
        "files.ignoreInvalidPartitionPaths": Refusal("false", _FILE_READS),
        "files.supportSecondOffsetFormat": Refusal("true", "writing csv, writing json", "to_csv to_json"),
        "functionResolution.sessionOrder": Refusal("second", "queries"),
        "globalTempDatabase": Refusal("global_temp", "reading tables"),
        """insertIntoReplaceOn.enabled insertIntoReplaceOnByName.enabled insertIntoReplaceUsing.enabled
        insertIntoReplaceUsingByName.enabled""": Refusal("true", sql=r"\bREPLACE\s+(ON|USING)\b"),
        "json.enableExactStringParsing json.enablePartialResults": Refusal("true", "reading json", "from_json"),
        "jsonGenerator.writeNullIfWithDefaultValue": Refusal("true", "writing json"),
        "operatorPipeSyntaxEnabled": Refusal("true", sql=r"\|>"),
        "parquet.datetimeRebaseModeInWrite parquet.int96RebaseModeInWrite": Refusal(
            "CORRECTED LEGACY", "writing parquet, writing tables"
        ),
        """parquet.fieldId.read.enabled parquet.ignoreVariantAnnotation parquet.int96TimestampConversion
        parquet.reader.respectUnknownTypeAnnotation.enabled""": Refusal("false", "reading parquet"),
        "parquet.int96AsTimestamp": Refusal("true", "reading parquet"),
        "parquet.outputTimestampType": Refusal("INT96 TIMESTAMP_MICROS", "writing timestamps"),
        "parser.escapedStringLiterals": Refusal("false", sql=r"\\."),
        "parser.singleCharacterPipeOperator.enabled": Refusal("true", sql=r"(?<!\|)\|(?![|>])"),
        "retainGroupColumns": Refusal("true", "groupBy"),
        "runSQLOnFiles": Refusal("true", sql=r"\w+\.`[^`]*/"),
        "scripting.enabled": Refusal("true", sql=r"\bBEGIN\b"),
        "sources.binaryFile.maxLength": Refusal("2147483647", "reading binaryfile"),
        "sources.validatePartitionColumns": Refusal("true", _FILE_READS),
        "stableDerivedColumnAlias.enabled": Refusal("false", sql=r"\bSELECT\b"),
        "streaming.fileStreamSink.ignoreMetadata": Refusal("false", _FILE_READS),
        "streaming.noDataMicroBatches.enabled": Refusal("true", "watermarks", sql=r"\bWATERMARK\b"),
        "streaming.statefulOperator.allowMultiple": Refusal("true", "watermarks", sql=r"\bWATERMARK\b"),
        "timeTravelTimestampKey": Refusal("timestampAsOf", "reading tables"),
        "timeTravelVersionKey": Refusal("versionAsOf", "reading tables"),
        "timestampType": Refusal("TIMESTAMP_LTZ", "queries"),
    }),
    **_under(_LEGACY, {
        "allowUdfParameterToShadowParameterlessFunction": Refusal("false", sql=r"\bFUNCTION\b"),
        "bangEqualsNot": Refusal("false", sql=r"!(?!=)"),
        "charVarcharAsString": Refusal("false", sql=rf"\b(CREATE|REPLACE|ALTER)\s+TABLE\b.*{_SIZED_TEXT}"),
        "consecutiveStringLiterals.enabled": Refusal("false", sql="''|\"\""),
        "createHiveTableByDefault": Refusal("false", sql=r"\bCREATE\s+(EXTERNAL\s+)?TABLE\b(?!.*\bUSING\b)"),
        "csv.enableDateTimeParsingFallback": Refusal("false", "reading csv", "from_csv"),
        "cteDuplicateAttributeNames inlineCTEInCommands": Refusal("false", sql=r"\bWITH\b"),
        "ctePrecedencePolicy": Refusal("CORRECTED", sql=r"\bWITH\b.*\bWITH\b"),
        "dataFrameWriterV2IgnorePathOption": Refusal("false", "writing tables"),
        "exponentLiteralAsDecimal.enabled": Refusal("false", sql=r"\b\d[\d.]*E[+-]?\d"),
        "extraOptionsBehavior.enabled": Refusal("false", "reading tables"),
        "fromDayTimeString.enabled": Refusal("false", sql=r"\bINTERVAL\b.*\bTO\b"),
        "identifierClause": Refusal("false", sql=r"\bIDENTIFIER\s*\("),
        "interval.enabled": Refusal("false", functions="-", operands="date timestamp", sql=r"\bINTERVAL\b"),
        "json.allowEmptyString.enabled": Refusal("false", "reading json", "from_json"),
        "json.enableDateTimeParsingFallback": Refusal("false", "reading json", "from_json"),
        "keepCommandOutputSchema": Refusal("false", sql=r"^\s*(SHOW|DESC|DESCRIBE)\b"),
        "keepPartitionSpecAsStringLiteral parseNullPartitionSpecAsStringLiteral": Refusal(
            "false", sql=r"\bPARTITION\s*\("
        ),
        "noCharPaddingInPredicate": Refusal("false", "reading tables"),
        "notReserveProperties": Refusal("false", sql=r"\b(TBL|DB)?PROPERTIES\b"),
        "nullValueWrittenAsQuotedEmptyStringCsv": Refusal("false", "writing csv", "to_csv"),
        "parameterSubstitution.constantsOnly": Refusal("false", sql=r"(?<![\w:]):[a-z_]\w*|\?"),
        "parquet.returnNullStructIfAllFieldsMissing": Refusal("false", "reading parquet, reading tables"),
        "pathOptionBehavior.enabled": Refusal("false", _FILE_READS),
        "persistentCatalogFirst": Refusal("false", sql=r"\b(builtin|session)\."),
        "setopsPrecedence.enabled": Refusal("false", sql=r"\bINTERSECT\b"),
        "storeAnalyzedPlanForView useCurrentConfigsForView": Refusal("false", sql=r"\bVIEW\b"),
        "useLegacyXMLParser": Refusal("false", "reading xml"),
        "viewSchemaBindingMode viewSchemaCompensation": Refusal("true", sql=r"\bVIEW\b"),
    }),
    **_under(_DELTA, {
        "alterTable.dropColumn.enabled": Refusal("true", "DROP COLUMNS"),
        "changeDataFeed.defaultSchemaModeForColumnMappingTable": Refusal("endVersion", "change feeds"),
        "checkConstraints.validation.enabled": Refusal("LOG_ONLY OFF", "ADD CONSTRAINT"),
        "clone.replaceEnabled": Refusal("true", sql=r"\bCLONE\b"),
        "convertEmptyToNullForStringPartitionCol": Refusal("true", _ROW_WRITES),
        "createDataFrame.dropNullColumns streaming.createDataFrame.dropNullColumns": Refusal("false", "reading tables"),
        "createEmptySchemaTable.enabled": Refusal("true", "CREATE TABLE"),
        "deltaTableBuilder.forceTablePropertyLowerCase.enabled": Refusal("false", "CREATE TABLE"),
        """dml.insert.dfByName.allowImplicitCasts dynamicPartitionOverwrite.enabled
        dynamicPartitionOverwrite.parsePartitionValues generatedColumn.allowNullableIngest.enabled
        insert.byName.schemaEvolution.enabled insert.preserveNullSourceStructs replaceOn.dataframe.writer.enabled
        replaceUsing.dataframe.writer.enabled replaceWhere.dataColumns.enabled
        replaceWhere.dataColumnsWithCDF.enabled""": Refusal("true", "WRITE"),
        "generatedColumn.validateOnWrite.enabled": Refusal("LOG_ONLY OFF", _ROW_WRITES),
        "history.metricsEnabled": Refusal("true", sql=r"\bHISTORY\b"),
        "identityColumn.allowSyncIdentityToLowerHighWaterMark.enabled": Refusal("false", sql=r"\bSYNC\s+IDENTITY\b"),
        "identityColumn.enabled": Refusal("true", sql=r"\bIDENTITY\b"),
        "legacy.storeOptionsAsProperties": Refusal(
            "false", "CREATE TABLE AS SELECT, CREATE OR REPLACE TABLE AS SELECT"
        ),
        """merge.preserveNullSourceStructs merge.preserveNullSourceStructs.updateStar
        schemaEvolution.merge.fixNestedStructAlignment""": Refusal("true", "MERGE"),
        "partitionColumnChangeCheck": Refusal("log-only false", "CREATE OR REPLACE TABLE AS SELECT, WRITE"),
        "resolveMergeUpdateStructsByName.enabled": Refusal("true", "MERGE, UPDATE"),
        "skipRecordingEmptyCommits": Refusal("true", "empty commits"),
        """streaming.sink.implicitCastEscapeColumnNames
        streaming.sink.implicitCastForTypeMismatchOnly""": Refusal("true", "STREAMING UPDATE"),
        "table.parquetV2.timestampOutputType": Refusal("TIMESTAMP_MICROS INT96", "writing timestamps"),
        "timeTravel.resolveOnIdentifier.enabled": Refusal("true", sql=r"@v?\d"),
        "typeWidening.allowAutomaticWidening": Refusal("ALWAYS", _ROW_WRITES),
        "typeWidening.allowIntegralDecimalCoercion": Refusal("true", _ROW_WRITES),
        "updateAndMergeCastingFollowsAnsiEnabledFlag": Refusal("false", "MERGE, UPDATE"),
        "vacuum.retentionWindowIgnore.enabled": Refusal("true", sql=r"\bRETAIN\b"),
        "write.txnVersion.autoReset.enabled": Refusal("false", "writes with txnVersion"),
    }),
    f"{_DATABRICKS}sql.streamingTable.cdf.applyChanges.returnPhysicalCdf": Refusal("false", "change feeds"),
    **_under("", {
        "parquet.crypto.factory.class spark.hadoop.parquet.crypto.factory.class": Refusal(
            "", "writing parquet, writing tables"
        ),
    }),
}  # fmt: skip
