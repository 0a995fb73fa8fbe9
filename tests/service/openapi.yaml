openapi: 3.1.0
info:
  summary: 'Multilevel models: upload a table, queue a fit, read the result.'
  description: 'Press **Try it out** and then **Execute** on any call, in any order. On a server with login, first

    give an API token under **Authorize**.


    The id `example` stands for your own copy of the example data, or of a result computed from it.

    It is made on first use, in a project called "API examples". Calls that delete, move or cancel

    take `example-spare`, which is a new copy each time. For your own data, put the `id` from an earlier

    answer in its place.


    One value may stand for a list of one, and `[]` for an empty object.

    '
paths:
  /api/v1/datasets:
    post:
      tags: [datasets]
      summary: Upload Dataset
      description: Store a table, sent as a file or as rows in JSON, and describe its columns.
      operationId: upload_dataset
      requestBody:
        required: true
        content: {application/json: {schema: {additionalProperties: false, description: 'A table in JSON, for a client that has no file.', properties: {rows: {anyOf: [{items: {additionalProperties: {type: [number, string, boolean, 'null']}, type: object}, type: array}, {additionalProperties: {items: {type: [number, string, boolean, 'null']}, type: array}, type: object}], description: 'A list of records, in which a key that is left out is a missing value, or an object of columns. Text is read as in a CSV file.'}, levels: {additionalProperties: {items: {anyOf: [{type: string}, {type: boolean}, {type: integer}, {type: number}]}, type: array}, description: 'Columns of categories, each with all its values, reference first.', type: object}, dates: {description: 'Columns that must hold dates, such as 2020-12-31. Any other entry is refused.', items: {type: string}, type: array}, name: {default: data.json, description: Of the new data set., maxLength: 200, type: string}, project_id: {anyOf: [{type: string}, {type: 'null'}], description: 'Left out: your personal project.'}}, required: [rows], type: object}, example: {name: Six pupils, project_id: example, rows: {school: [A, A, A, B, B, B], score: [48, 52, 50, 57, 61, 55]}}}, multipart/form-data: {schema: {$ref: '#/components/schemas/DatasetUpload'}}}
      responses:
        '201': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/DatasetRead'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
      parameters:
      - {name: Idempotency-Key, in: header, description: Repeating the request with the same key within 24 hours creates nothing new., schema: {type: string, maxLength: 200}}
    get:
      tags: [datasets]
      summary: List Datasets
      description: Newest first. Each version that a step in the pages has made is listed, unless `current`.
      operationId: list_datasets
      parameters:
      - {name: limit, in: query, required: false, schema: {type: integer, maximum: 200, minimum: 1, default: 50}}
      - {name: offset, in: query, required: false, schema: {type: integer, maximum: 1000000000, minimum: 0, default: 0}}
      - {name: search, in: query, required: false, schema: {type: string, maxLength: 200, description: 'Words that must each occur in the name of the data set, its project or the project''s owner.', default: ''}, description: 'Words that must each occur in the name of the data set, its project or the project''s owner.'}
      - {name: current, in: query, required: false, schema: {type: boolean, description: Only the current version of each history., default: false}, description: Only the current version of each history.}
      - {name: project_id, in: query, required: false, schema: {anyOf: [{type: string}, {type: 'null'}], description: Only the data sets of this project.}, description: Only the data sets of this project.}
      - {name: sha256, in: query, required: false, schema: {anyOf: [{type: string, pattern: '^[0-9a-fA-F]{64}$'}, {type: 'null'}], description: Only uploads of the file with this hash that were read without options.}, description: Only uploads of the file with this hash that were read without options.}
      responses:
        '200': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/DatasetListedPage'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/datasets/{dataset_id}:
    get:
      tags: [datasets]
      summary: Read Dataset
      description: A data set with its columns and notes, as its upload answered.
      operationId: read_dataset
      parameters:
      - {name: dataset_id, in: path, required: true, schema: {type: string}, example: example}
      responses:
        '200': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/DatasetRead'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
    patch:
      tags: [datasets]
      summary: Rename Dataset
      description: Rename a data set, in all its versions.
      operationId: rename_dataset
      parameters:
      - {name: dataset_id, in: path, required: true, schema: {type: string}, example: example}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/DatasetUpdate'}, example: {name: Schools}}}
      responses:
        '200': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/DatasetRead'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
    delete:
      tags: [datasets]
      summary: Delete Dataset
      description: Delete a data set with its file and its fits. Any other versions of it stay.
      operationId: delete_dataset
      parameters:
      - {name: dataset_id, in: path, required: true, schema: {type: string}, example: example-spare}
      responses:
        '204': {description: Successful Response}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/datasets/{dataset_id}/history:
    get:
      tags: [datasets]
      summary: Read History
      description: All versions of the data set to which this one belongs, each with its steps in words.
      operationId: read_history
      parameters:
      - {name: dataset_id, in: path, required: true, schema: {type: string}, example: example}
      responses:
        '200': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/HistoryRead'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/datasets/{dataset_id}/table:
    get:
      tags: [datasets]
      summary: Download Table
      description: Every row, for the project's editors and owner. Parquet keeps the order of categories.
      operationId: download_table
      parameters:
      - {name: dataset_id, in: path, required: true, schema: {type: string}, example: example}
      - {name: format, in: query, required: false, schema: {enum: [csv, parquet], type: string, default: csv}}
      responses:
        '200': {description: Successful Response, content: {text/csv: {}, application/vnd.apache.parquet: {}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/datasets/{dataset_id}/overview:
    get:
      tags: [datasets]
      summary: Describe Dataset
      description: The first rows, each column's distribution and level, and the likely groups.
      operationId: describe_dataset
      parameters:
      - {name: dataset_id, in: path, required: true, schema: {type: string}, example: example}
      - {name: preview_rows, in: query, required: false, schema: {type: integer, maximum: 200, minimum: 0, description: How many rows to show., default: 20}, description: How many rows to show.}
      - {name: groups, in: query, required: false, schema: {anyOf: [{type: array, items: {type: string}, maxItems: 10}, {type: 'null'}], description: 'The columns that define groups. Left out: the likely ones.'}, description: 'The columns that define groups. Left out: the likely ones.'}
      responses:
        '200': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/TableOverview'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/datasets/{dataset_id}/derived:
    post:
      tags: [datasets]
      summary: Derive Dataset
      description: Store a new data set, made from this one in steps. This one and its fits stay as they are.
      operationId: derive_dataset
      parameters:
      - {name: dataset_id, in: path, required: true, schema: {type: string}, example: example}
      - {name: Idempotency-Key, in: header, description: Repeating the request with the same key within 24 hours creates nothing new., schema: {type: string, maxLength: 200}}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/DerivedCreate'}, example: {steps: [{op: filter, condition: ses > -2}]}}}
      responses:
        '201': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/DatasetRead'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/fits:
    post:
      tags: [fits]
      summary: Create Fit
      description: Queue a fit. A specification that cannot work on the data gets 422 at once.
      operationId: create_fit
      parameters:
      - {name: wait, in: query, required: false, schema: {type: number, maximum: 3600, minimum: 0, description: Seconds to wait. The answer comes as soon as the job ends., default: 0}, description: Seconds to wait. The answer comes as soon as the job ends., example: 60}
      - {name: Idempotency-Key, in: header, description: Repeating the request with the same key within 24 hours creates nothing new., schema: {type: string, maxLength: 200}}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/FitCreate'}, example: {dataset_id: example, spec: {formula: score ~ ses * sex + (1 | school)}}}}
      responses:
        '202': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/FitRead'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
    get:
      tags: [fits]
      summary: List Fits
      description: Fits with their results, newest first.
      operationId: list_fits
      parameters:
      - {name: limit, in: query, required: false, schema: {type: integer, maximum: 200, minimum: 1, default: 50}}
      - {name: offset, in: query, required: false, schema: {type: integer, maximum: 1000000000, minimum: 0, default: 0}}
      - {name: dataset_id, in: query, required: false, schema: {anyOf: [{type: string}, {type: 'null'}], description: Only the fits on this data set.}, description: Only the fits on this data set.}
      responses:
        '200': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/FitReadPage'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/fits/{fit_id}:
    get:
      tags: [fits]
      summary: Read Fit
      description: One fit as a job. Its `result` is there once `status` is `succeeded`.
      operationId: read_fit
      parameters:
      - {name: fit_id, in: path, required: true, schema: {type: string}, example: example}
      - {name: wait, in: query, required: false, schema: {type: number, maximum: 3600, minimum: 0, description: Seconds to wait. The answer comes as soon as the job ends., default: 0}, description: Seconds to wait. The answer comes as soon as the job ends., example: 60}
      responses:
        '200': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/FitRead'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
    delete:
      tags: [fits]
      summary: Delete Fit
      description: Delete a fit with its analyses and comparisons, and stop those that run.
      operationId: delete_fit
      parameters:
      - {name: fit_id, in: path, required: true, schema: {type: string}, example: example-spare}
      responses:
        '204': {description: Successful Response}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/analysis-kinds:
    get:
      tags: [analyses]
      summary: List Analysis Kinds
      description: The analyses that can be asked of a fit.
      operationId: list_analysis_kinds
      responses:
        '200': {description: Successful Response, content: {application/json: {schema: {items: {$ref: '#/components/schemas/AnalysisKind'}, type: array}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/fits/{fit_id}/analyses/kenward_roger:
    post:
      tags: [analyses]
      summary: Kenward–Roger errors
      description: Small-sample errors and df for the coefficients of a linear model.
      operationId: create_kenward_roger
      parameters:
      - {name: fit_id, in: path, required: true, schema: {type: string}, example: example}
      - {name: wait, in: query, required: false, schema: {type: number, maximum: 3600, minimum: 0, description: Seconds to wait. The answer comes as soon as the job ends., default: 0}, description: Seconds to wait. The answer comes as soon as the job ends., example: 60}
      - {name: Idempotency-Key, in: header, description: Repeating the request with the same key within 24 hours creates nothing new., schema: {type: string, maxLength: 200}}
      requestBody:
        content: {application/json: {schema: {$ref: '#/components/schemas/KenwardRogerRequest'}, example: {}}}
      responses:
        '202': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/KenwardRogerResultJob'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/fits/{fit_id}/analyses/cluster_robust:
    post:
      tags: [analyses]
      summary: Cluster-robust errors
      description: CR2 errors and df, which hold when the variances are modelled wrongly.
      operationId: create_cluster_robust
      parameters:
      - {name: fit_id, in: path, required: true, schema: {type: string}, example: example}
      - {name: wait, in: query, required: false, schema: {type: number, maximum: 3600, minimum: 0, description: Seconds to wait. The answer comes as soon as the job ends., default: 0}, description: Seconds to wait. The answer comes as soon as the job ends., example: 60}
      - {name: Idempotency-Key, in: header, description: Repeating the request with the same key within 24 hours creates nothing new., schema: {type: string, maxLength: 200}}
      requestBody:
        content: {application/json: {schema: {$ref: '#/components/schemas/ClusterRobustRequest'}, example: {}}}
      responses:
        '202': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/ClusterRobustResultJob'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/fits/{fit_id}/analyses/type3_tests:
    post:
      tags: [analyses]
      summary: Type III tests
      description: One test for each term, however many coefficients it has.
      operationId: create_type3_tests
      parameters:
      - {name: fit_id, in: path, required: true, schema: {type: string}, example: example}
      - {name: wait, in: query, required: false, schema: {type: number, maximum: 3600, minimum: 0, description: Seconds to wait. The answer comes as soon as the job ends., default: 0}, description: Seconds to wait. The answer comes as soon as the job ends., example: 60}
      - {name: Idempotency-Key, in: header, description: Repeating the request with the same key within 24 hours creates nothing new., schema: {type: string, maxLength: 200}}
      requestBody:
        content: {application/json: {schema: {$ref: '#/components/schemas/Type3Request'}, example: {}}}
      responses:
        '202': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/Type3ResultJob'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/fits/{fit_id}/analyses/contrasts:
    post:
      tags: [analyses]
      summary: Contrasts
      description: Tests of weighted sums of coefficients, one by one and together.
      operationId: create_contrasts
      parameters:
      - {name: fit_id, in: path, required: true, schema: {type: string}, example: example}
      - {name: wait, in: query, required: false, schema: {type: number, maximum: 3600, minimum: 0, description: Seconds to wait. The answer comes as soon as the job ends., default: 0}, description: Seconds to wait. The answer comes as soon as the job ends., example: 60}
      - {name: Idempotency-Key, in: header, description: Repeating the request with the same key within 24 hours creates nothing new., schema: {type: string, maxLength: 200}}
      requestBody:
        content: {application/json: {schema: {$ref: '#/components/schemas/ContrastsRequest'}, example: {contrasts: [{weights: {ses: 1, 'ses:sex[girl]': 1}}]}}}
      responses:
        '202': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/ContrastsResultJob'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/fits/{fit_id}/analyses/standardised_coefficients:
    post:
      tags: [analyses]
      summary: Standardised coefficients
      description: Coefficients for a change of one SD in each numeric predictor.
      operationId: create_standardised_coefficients
      parameters:
      - {name: fit_id, in: path, required: true, schema: {type: string}, example: example}
      - {name: wait, in: query, required: false, schema: {type: number, maximum: 3600, minimum: 0, description: Seconds to wait. The answer comes as soon as the job ends., default: 0}, description: Seconds to wait. The answer comes as soon as the job ends., example: 60}
      - {name: Idempotency-Key, in: header, description: Repeating the request with the same key within 24 hours creates nothing new., schema: {type: string, maxLength: 200}}
      requestBody:
        content: {application/json: {schema: {$ref: '#/components/schemas/StandardisedRequest'}, example: {}}}
      responses:
        '202': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/StandardisedResultJob'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/fits/{fit_id}/analyses/hedges_g:
    post:
      tags: [analyses]
      summary: Hedges' g
      description: Differences between a trial's arms in units of the total SD.
      operationId: create_hedges_g
      parameters:
      - {name: fit_id, in: path, required: true, schema: {type: string}, example: example}
      - {name: wait, in: query, required: false, schema: {type: number, maximum: 3600, minimum: 0, description: Seconds to wait. The answer comes as soon as the job ends., default: 0}, description: Seconds to wait. The answer comes as soon as the job ends., example: 60}
      - {name: Idempotency-Key, in: header, description: Repeating the request with the same key within 24 hours creates nothing new., schema: {type: string, maxLength: 200}}
      requestBody:
        content: {application/json: {schema: {$ref: '#/components/schemas/HedgesRequest'}, example: {}}}
      responses:
        '202': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/HedgesResultJob'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/fits/{fit_id}/analyses/variance_components:
    post:
      tags: [analyses]
      summary: Variance components
      description: Errors and intervals of the variances and correlations.
      operationId: create_variance_components
      parameters:
      - {name: fit_id, in: path, required: true, schema: {type: string}, example: example}
      - {name: wait, in: query, required: false, schema: {type: number, maximum: 3600, minimum: 0, description: Seconds to wait. The answer comes as soon as the job ends., default: 0}, description: Seconds to wait. The answer comes as soon as the job ends., example: 60}
      - {name: Idempotency-Key, in: header, description: Repeating the request with the same key within 24 hours creates nothing new., schema: {type: string, maxLength: 200}}
      requestBody:
        content: {application/json: {schema: {$ref: '#/components/schemas/VarianceComponentsRequest'}, example: {}}}
      responses:
        '202': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/VarianceComponentsResultJob'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/fits/{fit_id}/analyses/random_term_tests:
    post:
      tags: [analyses]
      summary: Tests of random terms
      description: Whether each intercept or slope varies between groups.
      operationId: create_random_term_tests
      parameters:
      - {name: fit_id, in: path, required: true, schema: {type: string}, example: example}
      - {name: wait, in: query, required: false, schema: {type: number, maximum: 3600, minimum: 0, description: Seconds to wait. The answer comes as soon as the job ends., default: 0}, description: Seconds to wait. The answer comes as soon as the job ends., example: 60}
      - {name: Idempotency-Key, in: header, description: Repeating the request with the same key within 24 hours creates nothing new., schema: {type: string, maxLength: 200}}
      requestBody:
        content: {application/json: {schema: {$ref: '#/components/schemas/RandomTestsRequest'}, example: {}}}
      responses:
        '202': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/RandomTestsResultJob'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/fits/{fit_id}/analyses/profile_intervals:
    post:
      tags: [analyses]
      summary: Profile intervals
      description: Likelihood-based intervals for coefficients, SDs and correlations.
      operationId: create_profile_intervals
      parameters:
      - {name: fit_id, in: path, required: true, schema: {type: string}, example: example}
      - {name: wait, in: query, required: false, schema: {type: number, maximum: 3600, minimum: 0, description: Seconds to wait. The answer comes as soon as the job ends., default: 0}, description: Seconds to wait. The answer comes as soon as the job ends., example: 60}
      - {name: Idempotency-Key, in: header, description: Repeating the request with the same key within 24 hours creates nothing new., schema: {type: string, maxLength: 200}}
      requestBody:
        content: {application/json: {schema: {$ref: '#/components/schemas/ProfileRequest'}, example: {}}}
      responses:
        '202': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/ProfileResultJob'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/fits/{fit_id}/analyses/groups:
    post:
      tags: [analyses]
      summary: Groups
      description: Each group's effects, coefficients and reliabilities.
      operationId: create_groups
      parameters:
      - {name: fit_id, in: path, required: true, schema: {type: string}, example: example}
      - {name: wait, in: query, required: false, schema: {type: number, maximum: 3600, minimum: 0, description: Seconds to wait. The answer comes as soon as the job ends., default: 0}, description: Seconds to wait. The answer comes as soon as the job ends., example: 60}
      - {name: Idempotency-Key, in: header, description: Repeating the request with the same key within 24 hours creates nothing new., schema: {type: string, maxLength: 200}}
      requestBody:
        content: {application/json: {schema: {$ref: '#/components/schemas/GroupsRequest'}, example: {}}}
      responses:
        '202': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/GroupsResultJob'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/fits/{fit_id}/analyses/descriptives:
    post:
      tags: [analyses]
      summary: Descriptives
      description: Means, SDs and correlations within and between groups.
      operationId: create_descriptives
      parameters:
      - {name: fit_id, in: path, required: true, schema: {type: string}, example: example}
      - {name: wait, in: query, required: false, schema: {type: number, maximum: 3600, minimum: 0, description: Seconds to wait. The answer comes as soon as the job ends., default: 0}, description: Seconds to wait. The answer comes as soon as the job ends., example: 60}
      - {name: Idempotency-Key, in: header, description: Repeating the request with the same key within 24 hours creates nothing new., schema: {type: string, maxLength: 200}}
      requestBody:
        content: {application/json: {schema: {$ref: '#/components/schemas/DescriptivesRequest'}, example: {}}}
      responses:
        '202': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/DescriptivesResultJob'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/fits/{fit_id}/analyses/build_up:
    post:
      tags: [analyses]
      summary: Build-up
      description: The steps from a single-level model to this one, side by side.
      operationId: create_build_up
      parameters:
      - {name: fit_id, in: path, required: true, schema: {type: string}, example: example}
      - {name: wait, in: query, required: false, schema: {type: number, maximum: 3600, minimum: 0, description: Seconds to wait. The answer comes as soon as the job ends., default: 0}, description: Seconds to wait. The answer comes as soon as the job ends., example: 60}
      - {name: Idempotency-Key, in: header, description: Repeating the request with the same key within 24 hours creates nothing new., schema: {type: string, maxLength: 200}}
      requestBody:
        content: {application/json: {schema: {$ref: '#/components/schemas/BuildUpRequest'}, example: {}}}
      responses:
        '202': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/ComparisonResultJob'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/fits/{fit_id}/analyses/predictions:
    post:
      tags: [analyses]
      summary: Predictions
      description: Expected outcomes with intervals, for fitted or new rows.
      operationId: create_predictions
      parameters:
      - {name: fit_id, in: path, required: true, schema: {type: string}, example: example}
      - {name: wait, in: query, required: false, schema: {type: number, maximum: 3600, minimum: 0, description: Seconds to wait. The answer comes as soon as the job ends., default: 0}, description: Seconds to wait. The answer comes as soon as the job ends., example: 60}
      - {name: Idempotency-Key, in: header, description: Repeating the request with the same key within 24 hours creates nothing new., schema: {type: string, maxLength: 200}}
      requestBody:
        content: {application/json: {schema: {$ref: '#/components/schemas/PredictionsCreate'}, example: {rows: {ses: [-1, 1], sex: [boy, girl]}, groups: typical}}}
      responses:
        '202': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/PredictionsResultJob'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/fits/{fit_id}/analyses/marginal_means:
    post:
      tags: [analyses]
      summary: Marginal means
      description: The adjusted mean of each category, and their differences.
      operationId: create_marginal_means
      parameters:
      - {name: fit_id, in: path, required: true, schema: {type: string}, example: example}
      - {name: wait, in: query, required: false, schema: {type: number, maximum: 3600, minimum: 0, description: Seconds to wait. The answer comes as soon as the job ends., default: 0}, description: Seconds to wait. The answer comes as soon as the job ends., example: 60}
      - {name: Idempotency-Key, in: header, description: Repeating the request with the same key within 24 hours creates nothing new., schema: {type: string, maxLength: 200}}
      requestBody:
        content: {application/json: {schema: {$ref: '#/components/schemas/MarginalMeansRequest'}, example: {factors: [sex], at: {ses: [0]}}}}
      responses:
        '202': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/MarginalMeansResultJob'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/fits/{fit_id}/analyses/simple_slopes:
    post:
      tags: [analyses]
      summary: Simple slopes
      description: A predictor's slope at values of its moderator, with Johnson–Neyman regions.
      operationId: create_simple_slopes
      parameters:
      - {name: fit_id, in: path, required: true, schema: {type: string}, example: example}
      - {name: wait, in: query, required: false, schema: {type: number, maximum: 3600, minimum: 0, description: Seconds to wait. The answer comes as soon as the job ends., default: 0}, description: Seconds to wait. The answer comes as soon as the job ends., example: 60}
      - {name: Idempotency-Key, in: header, description: Repeating the request with the same key within 24 hours creates nothing new., schema: {type: string, maxLength: 200}}
      requestBody:
        content: {application/json: {schema: {$ref: '#/components/schemas/SimpleSlopesRequest'}, example: {}}}
      responses:
        '202': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/SimpleSlopesResultJob'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/fits/{fit_id}/analyses/marginal_effects:
    post:
      tags: [analyses]
      summary: Marginal effects
      description: How much each predictor changes the expected outcome.
      operationId: create_marginal_effects
      parameters:
      - {name: fit_id, in: path, required: true, schema: {type: string}, example: example}
      - {name: wait, in: query, required: false, schema: {type: number, maximum: 3600, minimum: 0, description: Seconds to wait. The answer comes as soon as the job ends., default: 0}, description: Seconds to wait. The answer comes as soon as the job ends., example: 60}
      - {name: Idempotency-Key, in: header, description: Repeating the request with the same key within 24 hours creates nothing new., schema: {type: string, maxLength: 200}}
      requestBody:
        content: {application/json: {schema: {$ref: '#/components/schemas/MarginalEffectsRequest'}, example: {}}}
      responses:
        '202': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/MarginalEffectsResultJob'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/fits/{fit_id}/analyses/residuals:
    post:
      tags: [analyses]
      summary: Residuals
      description: Residuals of the rows and of the groups at each level.
      operationId: create_residuals
      parameters:
      - {name: fit_id, in: path, required: true, schema: {type: string}, example: example}
      - {name: wait, in: query, required: false, schema: {type: number, maximum: 3600, minimum: 0, description: Seconds to wait. The answer comes as soon as the job ends., default: 0}, description: Seconds to wait. The answer comes as soon as the job ends., example: 60}
      - {name: Idempotency-Key, in: header, description: Repeating the request with the same key within 24 hours creates nothing new., schema: {type: string, maxLength: 200}}
      requestBody:
        content: {application/json: {schema: {$ref: '#/components/schemas/ResidualsRequest'}, example: {}}}
      responses:
        '202': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/ResidualsResultJob'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/fits/{fit_id}/analyses/influence:
    post:
      tags: [analyses]
      summary: Influence
      description: How far the coefficients move without each group.
      operationId: create_influence
      parameters:
      - {name: fit_id, in: path, required: true, schema: {type: string}, example: example}
      - {name: wait, in: query, required: false, schema: {type: number, maximum: 3600, minimum: 0, description: Seconds to wait. The answer comes as soon as the job ends., default: 0}, description: Seconds to wait. The answer comes as soon as the job ends., example: 60}
      - {name: Idempotency-Key, in: header, description: Repeating the request with the same key within 24 hours creates nothing new., schema: {type: string, maxLength: 200}}
      requestBody:
        content: {application/json: {schema: {$ref: '#/components/schemas/InfluenceRequest'}, example: {}}}
      responses:
        '202': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/InfluenceResultJob'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/fits/{fit_id}/analyses/collinearity:
    post:
      tags: [analyses]
      summary: Collinearity
      description: How much each term's error is inflated by the other terms.
      operationId: create_collinearity
      parameters:
      - {name: fit_id, in: path, required: true, schema: {type: string}, example: example}
      - {name: wait, in: query, required: false, schema: {type: number, maximum: 3600, minimum: 0, description: Seconds to wait. The answer comes as soon as the job ends., default: 0}, description: Seconds to wait. The answer comes as soon as the job ends., example: 60}
      - {name: Idempotency-Key, in: header, description: Repeating the request with the same key within 24 hours creates nothing new., schema: {type: string, maxLength: 200}}
      requestBody:
        content: {application/json: {schema: {$ref: '#/components/schemas/CollinearityRequest'}, example: {}}}
      responses:
        '202': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/CollinearityResultJob'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/fits/{fit_id}/analyses/overdispersion:
    post:
      tags: [analyses]
      summary: Overdispersion
      description: Whether counts vary more than the model allows.
      operationId: create_overdispersion
      parameters:
      - {name: fit_id, in: path, required: true, schema: {type: string}, example: example-counts}
      - {name: wait, in: query, required: false, schema: {type: number, maximum: 3600, minimum: 0, description: Seconds to wait. The answer comes as soon as the job ends., default: 0}, description: Seconds to wait. The answer comes as soon as the job ends., example: 60}
      - {name: Idempotency-Key, in: header, description: Repeating the request with the same key within 24 hours creates nothing new., schema: {type: string, maxLength: 200}}
      requestBody:
        content: {application/json: {schema: {$ref: '#/components/schemas/OverdispersionRequest'}, example: {}}}
      responses:
        '202': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/OverdispersionResultJob'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/fits/{fit_id}/analyses/proportional_odds:
    post:
      tags: [analyses]
      summary: Proportional odds
      description: Whether each predictor acts alike at every threshold.
      operationId: create_proportional_odds
      parameters:
      - {name: fit_id, in: path, required: true, schema: {type: string}, example: example-ordinal}
      - {name: wait, in: query, required: false, schema: {type: number, maximum: 3600, minimum: 0, description: Seconds to wait. The answer comes as soon as the job ends., default: 0}, description: Seconds to wait. The answer comes as soon as the job ends., example: 60}
      - {name: Idempotency-Key, in: header, description: Repeating the request with the same key within 24 hours creates nothing new., schema: {type: string, maxLength: 200}}
      requestBody:
        content: {application/json: {schema: {$ref: '#/components/schemas/ProportionalOddsRequest'}, example: {}}}
      responses:
        '202': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/ProportionalOddsResultJob'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/fits/{fit_id}/analyses/prediction_curves:
    post:
      tags: [analyses]
      summary: Prediction curves
      description: The expected outcome along each predictor and each interaction, for plots.
      operationId: create_prediction_curves
      parameters:
      - {name: fit_id, in: path, required: true, schema: {type: string}, example: example}
      - {name: wait, in: query, required: false, schema: {type: number, maximum: 3600, minimum: 0, description: Seconds to wait. The answer comes as soon as the job ends., default: 0}, description: Seconds to wait. The answer comes as soon as the job ends., example: 60}
      - {name: Idempotency-Key, in: header, description: Repeating the request with the same key within 24 hours creates nothing new., schema: {type: string, maxLength: 200}}
      requestBody:
        content: {application/json: {schema: {$ref: '#/components/schemas/CurvesRequest'}, example: {}}}
      responses:
        '202': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/CurvesResultJob'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/fits/{fit_id}/analyses/group_lines:
    post:
      tags: [analyses]
      summary: Group lines
      description: Each group's fitted line along a predictor, for plots.
      operationId: create_group_lines
      parameters:
      - {name: fit_id, in: path, required: true, schema: {type: string}, example: example}
      - {name: wait, in: query, required: false, schema: {type: number, maximum: 3600, minimum: 0, description: Seconds to wait. The answer comes as soon as the job ends., default: 0}, description: Seconds to wait. The answer comes as soon as the job ends., example: 60}
      - {name: Idempotency-Key, in: header, description: Repeating the request with the same key within 24 hours creates nothing new., schema: {type: string, maxLength: 200}}
      requestBody:
        content: {application/json: {schema: {$ref: '#/components/schemas/GroupLinesRequest'}, example: {}}}
      responses:
        '202': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/GroupLinesResultJob'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/fits/{fit_id}/analyses/residual_patterns:
    post:
      tags: [analyses]
      summary: Residual patterns
      description: Residuals at each level, thinned for scatter and normal probability plots.
      operationId: create_residual_patterns
      parameters:
      - {name: fit_id, in: path, required: true, schema: {type: string}, example: example}
      - {name: wait, in: query, required: false, schema: {type: number, maximum: 3600, minimum: 0, description: Seconds to wait. The answer comes as soon as the job ends., default: 0}, description: Seconds to wait. The answer comes as soon as the job ends., example: 60}
      - {name: Idempotency-Key, in: header, description: Repeating the request with the same key within 24 hours creates nothing new., schema: {type: string, maxLength: 200}}
      requestBody:
        content: {application/json: {schema: {$ref: '#/components/schemas/ResidualPatternsRequest'}, example: {}}}
      responses:
        '202': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/ResidualPatternsResultJob'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/analyses:
    get:
      tags: [analyses]
      summary: List Analyses
      description: Analyses, newest first, without their results, which may have an entry for every row.
      operationId: list_analyses
      parameters:
      - {name: limit, in: query, required: false, schema: {type: integer, maximum: 200, minimum: 1, default: 50}}
      - {name: offset, in: query, required: false, schema: {type: integer, maximum: 1000000000, minimum: 0, default: 0}}
      - {name: fit_id, in: query, required: false, schema: {anyOf: [{type: string}, {type: 'null'}], description: Only the analyses of this fit.}, description: Only the analyses of this fit.}
      - {name: kind, in: query, required: false, schema: {anyOf: [{type: string}, {type: 'null'}], description: Only the analyses of this name.}, description: Only the analyses of this name.}
      responses:
        '200': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/AnalysisSummaryPage'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/analyses/{analysis_id}:
    get:
      tags: [analyses]
      summary: Read Analysis
      description: One analysis as a job. Its `result` is there once `status` is `succeeded`.
      operationId: read_analysis
      parameters:
      - {name: analysis_id, in: path, required: true, schema: {type: string}, example: example}
      - {name: wait, in: query, required: false, schema: {type: number, maximum: 3600, minimum: 0, description: Seconds to wait. The answer comes as soon as the job ends., default: 0}, description: Seconds to wait. The answer comes as soon as the job ends., example: 60}
      responses:
        '200': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/AnalysisRead'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
    delete:
      tags: [analyses]
      summary: Delete Analysis
      description: Delete an analysis, and stop it if it runs.
      operationId: delete_analysis
      parameters:
      - {name: analysis_id, in: path, required: true, schema: {type: string}, example: example-spare}
      responses:
        '204': {description: Successful Response}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/comparisons:
    post:
      tags: [comparisons]
      summary: Create Comparison
      description: Put fits side by side. They are refitted on common rows, and by ML, where they must be.
      operationId: create_comparison
      parameters:
      - {name: wait, in: query, required: false, schema: {type: number, maximum: 3600, minimum: 0, description: Seconds to wait. The answer comes as soon as the job ends., default: 0}, description: Seconds to wait. The answer comes as soon as the job ends., example: 60}
      - {name: Idempotency-Key, in: header, description: Repeating the request with the same key within 24 hours creates nothing new., schema: {type: string, maxLength: 200}}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/ComparisonOrder'}, example: {fit_ids: [example-2, example]}}}
      responses:
        '202': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/ComparisonRead'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
    get:
      tags: [comparisons]
      summary: List Comparisons
      description: Comparisons without their results, newest first.
      operationId: list_comparisons
      parameters:
      - {name: limit, in: query, required: false, schema: {type: integer, maximum: 200, minimum: 1, default: 50}}
      - {name: offset, in: query, required: false, schema: {type: integer, maximum: 1000000000, minimum: 0, default: 0}}
      responses:
        '200': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/ComparisonSummaryPage'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/comparisons/{comparison_id}:
    get:
      tags: [comparisons]
      summary: Read Comparison
      description: One comparison as a job. Its `result` is there once `status` is `succeeded`.
      operationId: read_comparison
      parameters:
      - {name: comparison_id, in: path, required: true, schema: {type: string}, example: example}
      - {name: wait, in: query, required: false, schema: {type: number, maximum: 3600, minimum: 0, description: Seconds to wait. The answer comes as soon as the job ends., default: 0}, description: Seconds to wait. The answer comes as soon as the job ends., example: 60}
      responses:
        '200': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/ComparisonRead'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
    delete:
      tags: [comparisons]
      summary: Delete Comparison
      description: Delete a comparison, and stop it if it runs. Its fits stay.
      operationId: delete_comparison
      parameters:
      - {name: comparison_id, in: path, required: true, schema: {type: string}, example: example-spare}
      responses:
        '204': {description: Successful Response}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/batches:
    post:
      tags: [batches]
      summary: Create Batch
      description: Queue one model for many subgroups or outcomes. If none of them can work, 422 at once.
      operationId: create_batch
      parameters:
      - {name: wait, in: query, required: false, schema: {type: number, maximum: 3600, minimum: 0, description: Seconds to wait. The answer comes as soon as the job ends., default: 0}, description: Seconds to wait. The answer comes as soon as the job ends., example: 60}
      - {name: Idempotency-Key, in: header, description: Repeating the request with the same key within 24 hours creates nothing new., schema: {type: string, maxLength: 200}}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/BatchCreate'}, example: {dataset_id: example, spec: {formula: score ~ ses * sex + (1 | school)}, by: sector}}}
      responses:
        '202': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/BatchRead'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
    get:
      tags: [batches]
      summary: List Batches
      description: Batches, newest first, without their results, which hold every fit.
      operationId: list_batches
      parameters:
      - {name: limit, in: query, required: false, schema: {type: integer, maximum: 200, minimum: 1, default: 50}}
      - {name: offset, in: query, required: false, schema: {type: integer, maximum: 1000000000, minimum: 0, default: 0}}
      - {name: dataset_id, in: query, required: false, schema: {anyOf: [{type: string}, {type: 'null'}], description: Only the batches on this data set.}, description: Only the batches on this data set.}
      responses:
        '200': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/BatchSummaryPage'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/batches/{batch_id}:
    get:
      tags: [batches]
      summary: Read Batch
      description: One batch as a job. Its `result` is there once `status` is `succeeded`.
      operationId: read_batch
      parameters:
      - {name: batch_id, in: path, required: true, schema: {type: string}, example: example}
      - {name: wait, in: query, required: false, schema: {type: number, maximum: 3600, minimum: 0, description: Seconds to wait. The answer comes as soon as the job ends., default: 0}, description: Seconds to wait. The answer comes as soon as the job ends., example: 60}
      responses:
        '200': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/BatchRead'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
    delete:
      tags: [batches]
      summary: Delete Batch
      description: Delete a batch, and stop it if it runs.
      operationId: delete_batch
      parameters:
      - {name: batch_id, in: path, required: true, schema: {type: string}, example: example-spare}
      responses:
        '204': {description: Successful Response}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/fits/{fit_id}/bootstraps:
    post:
      tags: [bootstraps]
      summary: Create Bootstrap
      description: Queue a bootstrap. With a `null_formula` it also gives the likelihood-ratio test.
      operationId: create_bootstrap
      parameters:
      - {name: fit_id, in: path, required: true, schema: {type: string}, example: example}
      - {name: wait, in: query, required: false, schema: {type: number, maximum: 3600, minimum: 0, description: Seconds to wait. The answer comes as soon as the job ends., default: 0}, description: Seconds to wait. The answer comes as soon as the job ends., example: 60}
      - {name: Idempotency-Key, in: header, description: Repeating the request with the same key within 24 hours creates nothing new., schema: {type: string, maxLength: 200}}
      requestBody:
        content: {application/json: {schema: {$ref: '#/components/schemas/BootstrapRequest'}, example: {replicates: 200, seed: 1}}}
      responses:
        '202': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/BootstrapRead'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/bootstraps:
    get:
      tags: [bootstraps]
      summary: List Bootstraps
      description: Bootstraps, newest first, without their results, which hold every replicate.
      operationId: list_bootstraps
      parameters:
      - {name: limit, in: query, required: false, schema: {type: integer, maximum: 200, minimum: 1, default: 50}}
      - {name: offset, in: query, required: false, schema: {type: integer, maximum: 1000000000, minimum: 0, default: 0}}
      - {name: fit_id, in: query, required: false, schema: {anyOf: [{type: string}, {type: 'null'}], description: Only the bootstraps of this fit.}, description: Only the bootstraps of this fit.}
      responses:
        '200': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/BootstrapSummaryPage'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/bootstraps/{bootstrap_id}:
    get:
      tags: [bootstraps]
      summary: Read Bootstrap
      description: One bootstrap as a job. Its `result` is there once `status` is `succeeded`.
      operationId: read_bootstrap
      parameters:
      - {name: bootstrap_id, in: path, required: true, schema: {type: string}, example: example}
      - {name: wait, in: query, required: false, schema: {type: number, maximum: 3600, minimum: 0, description: Seconds to wait. The answer comes as soon as the job ends., default: 0}, description: Seconds to wait. The answer comes as soon as the job ends., example: 60}
      responses:
        '200': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/BootstrapRead'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
    delete:
      tags: [bootstraps]
      summary: Delete Bootstrap
      description: Delete a bootstrap, and stop it if it runs.
      operationId: delete_bootstrap
      parameters:
      - {name: bootstrap_id, in: path, required: true, schema: {type: string}, example: example-spare}
      responses:
        '204': {description: Successful Response}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/bootstraps/{bootstrap_id}/replicates:
    get:
      tags: [bootstraps]
      summary: Download Replicates
      description: A CSV file with one row a replicate. 409 until the bootstrap has succeeded.
      operationId: download_replicates
      parameters:
      - {name: bootstrap_id, in: path, required: true, schema: {type: string}, example: example}
      responses:
        '200': {description: Successful Response, content: {text/csv: {}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/studies:
    post:
      tags: [studies]
      summary: Create Study
      description: Queue a Monte Carlo or power study. One that cannot work gets 422 at once.
      operationId: create_study
      parameters:
      - {name: wait, in: query, required: false, schema: {type: number, maximum: 3600, minimum: 0, description: Seconds to wait. The answer comes as soon as the job ends., default: 0}, description: Seconds to wait. The answer comes as soon as the job ends., example: 60}
      - {name: Idempotency-Key, in: header, description: Repeating the request with the same key within 24 hours creates nothing new., schema: {type: string, maxLength: 200}}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/StudyCreate'}, example: {fit_id: example, generator: {kind: fitted, groups: 20}, replicates: 20, seed: 1}}}
      responses:
        '202': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/StudyRead'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
    get:
      tags: [studies]
      summary: List Studies
      description: Studies without their results, newest first.
      operationId: list_studies
      parameters:
      - {name: limit, in: query, required: false, schema: {type: integer, maximum: 200, minimum: 1, default: 50}}
      - {name: offset, in: query, required: false, schema: {type: integer, maximum: 1000000000, minimum: 0, default: 0}}
      - {name: fit_id, in: query, required: false, schema: {anyOf: [{type: string}, {type: 'null'}], description: Only the studies that draw on this fit.}, description: Only the studies that draw on this fit.}
      responses:
        '200': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/StudySummaryPage'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/study-presets:
    get:
      tags: [studies]
      summary: List Presets
      description: The published studies that tierfit repeats.
      operationId: list_presets
      responses:
        '200': {description: Successful Response, content: {application/json: {schema: {items: {$ref: '#/components/schemas/Preset'}, type: array}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/study-presets/{name}/studies:
    post:
      tags: [studies]
      summary: Create Preset Study
      description: Queue a published study.
      operationId: create_preset_study
      parameters:
      - {name: name, in: path, required: true, schema: {enum: [kamali, bassiri, wang], type: string}, example: kamali}
      - {name: wait, in: query, required: false, schema: {type: number, maximum: 3600, minimum: 0, description: Seconds to wait. The answer comes as soon as the job ends., default: 0}, description: Seconds to wait. The answer comes as soon as the job ends., example: 60}
      - {name: Idempotency-Key, in: header, description: Repeating the request with the same key within 24 hours creates nothing new., schema: {type: string, maxLength: 200}}
      requestBody:
        content: {application/json: {schema: {$ref: '#/components/schemas/PresetCreate'}, example: {replicates: 2, seed: 1, project_id: example}}}
      responses:
        '202': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/StudyRead'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/studies/{study_id}:
    get:
      tags: [studies]
      summary: Read Study
      description: One study as a job. Its `result` is there once `status` is `succeeded`.
      operationId: read_study
      parameters:
      - {name: study_id, in: path, required: true, schema: {type: string}, example: example}
      - {name: wait, in: query, required: false, schema: {type: number, maximum: 3600, minimum: 0, description: Seconds to wait. The answer comes as soon as the job ends., default: 0}, description: Seconds to wait. The answer comes as soon as the job ends., example: 60}
      responses:
        '200': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/StudyRead'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
    delete:
      tags: [studies]
      summary: Delete Study
      description: Delete a study, and stop it if it runs.
      operationId: delete_study
      parameters:
      - {name: study_id, in: path, required: true, schema: {type: string}, example: example-spare}
      responses:
        '204': {description: Successful Response}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/power:
    post:
      tags: [studies]
      summary: Compute Power
      description: The power and the minimum detectable effect size of a trial, at once. Nothing is stored.
      operationId: compute_power
      requestBody:
        content: {application/json: {schema: {$ref: '#/components/schemas/PowerRequest'}, example: {groups: 40, size: 25, icc: 0.15, effect_size: 0.3}}}
        required: true
      responses:
        '200': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/PowerResult'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/power/nominal:
    post:
      tags: [studies]
      summary: Compute Nominal Power
      description: Bassiri's nominal power, at once. Nothing is stored.
      operationId: compute_nominal_power
      requestBody:
        content: {application/json: {schema: {$ref: '#/components/schemas/NominalPowerCreate'}, example: {groups: 60, size: 25, icc: 0.25}}}
        required: true
      responses:
        '200': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/NominalPower'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/jobs/{job_id}:
    get:
      tags: [jobs]
      summary: Read Job
      description: A job of any kind.
      operationId: read_job
      parameters:
      - {name: job_id, in: path, required: true, schema: {type: string}, example: example}
      - {name: wait, in: query, required: false, schema: {type: number, maximum: 3600, minimum: 0, description: Seconds to wait. The answer comes as soon as the job ends., default: 0}, description: Seconds to wait. The answer comes as soon as the job ends., example: 60}
      responses:
        '200': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/JobRead'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
    patch:
      tags: [jobs]
      summary: Rename Job
      description: Name a job of any kind. Pages make up a name for one that has none.
      operationId: rename_job
      parameters:
      - {name: job_id, in: path, required: true, schema: {type: string}, example: example}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/JobChange'}, example: {name: Final model}}}
      responses:
        '200': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/JobSummary'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/jobs/{job_id}/cancel:
    post:
      tags: [jobs]
      summary: Cancel Job
      description: Cancel a job. One that has ended stays as it is.
      operationId: cancel_job
      parameters:
      - {name: job_id, in: path, required: true, schema: {type: string}, example: example-spare}
      responses:
        '200': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/JobRead'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/jobs/{job_id}/plots:
    get:
      tags: [plots and exports]
      summary: List Plots
      description: The plots of a job that has succeeded. There may be none.
      operationId: list_plots
      parameters:
      - {name: job_id, in: path, required: true, schema: {type: string}, example: example}
      responses:
        '200': {description: Successful Response, content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/PlotRead'}}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/jobs/{job_id}/plots/{name}:
    get:
      tags: [plots and exports]
      summary: Read Plot
      description: One plot as a file of exactly the size that is asked for. A PNG has 300 dots an inch.
      operationId: read_plot
      parameters:
      - {name: job_id, in: path, required: true, schema: {type: string}, example: example}
      - {name: name, in: path, required: true, schema: {type: string}, example: coefficients}
      - {name: title, in: query, required: false, schema: {anyOf: [{type: string, maxLength: 200}, {type: 'null'}], description: Empty for a figure whose caption is outside.}, description: Empty for a figure whose caption is outside.}
      - {name: x_label, in: query, required: false, schema: {anyOf: [{type: string, maxLength: 200}, {type: 'null'}], description: The horizontal axis.}, description: The horizontal axis.}
      - {name: y_label, in: query, required: false, schema: {anyOf: [{type: string, maxLength: 200}, {type: 'null'}], description: The vertical axis.}, description: The vertical axis.}
      - {name: legend_title, in: query, required: false, schema: {anyOf: [{type: string, maxLength: 200}, {type: 'null'}], description: Only for a plot that has a legend.}, description: Only for a plot that has a legend.}
      - {name: width, in: query, required: false, schema: {anyOf: [{type: number, maximum: 12, minimum: 2}, {type: 'null'}], description: In inches.}, description: In inches.}
      - {name: height, in: query, required: false, schema: {anyOf: [{type: number, maximum: 16, minimum: 1.5}, {type: 'null'}], description: In inches.}, description: In inches.}
      - {name: greyscale, in: query, required: false, schema: {type: boolean, description: Series then differ in line and marker., default: false}, description: Series then differ in line and marker.}
      - {name: format, in: query, required: false, schema: {enum: [svg, pdf, png], type: string, default: svg}}
      responses:
        '200': {description: Successful Response, content: {image/svg+xml: {}, application/pdf: {}, image/png: {}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/jobs/{job_id}/exports:
    get:
      tags: [plots and exports]
      summary: List Exports
      description: The exports of a job that has succeeded.
      operationId: list_exports
      parameters:
      - {name: job_id, in: path, required: true, schema: {type: string}, example: example}
      responses:
        '200': {description: Successful Response, content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/ExportRead'}}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/jobs/{job_id}/exports/{name}:
    get:
      tags: [plots and exports]
      summary: Read Export
      description: '`r_data` holds the fitted rows, so it is for the project''s editors and owner.'
      operationId: read_export
      parameters:
      - {name: job_id, in: path, required: true, schema: {type: string}, example: example}
      - {name: name, in: path, required: true, schema: {type: string}, example: word}
      - {name: with, in: query, required: false, schema: {type: array, items: {type: string}, maxItems: 50, description: 'Jobs computed from this one, whose tables follow its own.'}, description: 'Jobs computed from this one, whose tables follow its own.'}
      - {name: decimals, in: query, required: false, schema: {anyOf: [{type: integer, maximum: 8, minimum: 0}, {type: 'null'}]}}
      responses:
        '200': {description: Successful Response, content: {application/vnd.openxmlformats-officedocument.wordprocessingml.document: {}, application/x-tex: {}, text/markdown: {}, text/csv: {}, application/vnd.openxmlformats-officedocument.spreadsheetml.sheet: {}, text/html: {}, text/plain: {}, application/octet-stream: {}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/jobs/{job_id}/tables:
    get:
      tags: [plots and exports]
      summary: List Tables
      description: The tidy tables of a job that has succeeded, with the main one first.
      operationId: list_tables
      parameters:
      - {name: job_id, in: path, required: true, schema: {type: string}, example: example}
      responses:
        '200': {description: Successful Response, content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/TableRead'}}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/jobs/{job_id}/tables/{name}:
    get:
      tags: [plots and exports]
      summary: Read Result Table
      description: One table with every digit. In CSV, text that a spreadsheet would run gets an apostrophe.
      operationId: read_result_table
      parameters:
      - {name: job_id, in: path, required: true, schema: {type: string}, example: example}
      - {name: name, in: path, required: true, schema: {type: string}, example: coefficients}
      - {name: format, in: query, required: false, schema: {enum: [csv, parquet, json], type: string, default: csv}}
      responses:
        '200': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/TableContent'}}, text/csv: {}, application/vnd.apache.parquet: {}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/datasets/{dataset_id}/report:
    get:
      tags: [reports]
      summary: Read Report
      description: The report that all versions of a data set share. A new one holds only the methods.
      operationId: read_report
      parameters:
      - {name: dataset_id, in: path, required: true, schema: {type: string}, example: example}
      responses:
        '200': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/ReportContent'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
    put:
      tags: [reports]
      summary: Replace Report
      description: Replace the whole report. If one of its items cannot be shown, nothing is changed.
      operationId: replace_report
      parameters:
      - {name: dataset_id, in: path, required: true, schema: {type: string}, example: example}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/ReportContent'}, example: {title: Background and achievement, items: [{kind: methods}, {kind: models, fit_ids: [example-2, example]}]}}}
      responses:
        '200': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/ReportContent'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/datasets/{dataset_id}/report/exports/{name}:
    get:
      tags: [reports]
      summary: Export Report
      description: The report as `word`, `html` or `latex`, which is a ZIP archive with the figures.
      operationId: export_report
      parameters:
      - {name: dataset_id, in: path, required: true, schema: {type: string}, example: example}
      - {name: name, in: path, required: true, schema: {type: string}, example: word}
      responses:
        '200': {description: Successful Response, content: {application/vnd.openxmlformats-officedocument.wordprocessingml.document: {}, application/zip: {}, text/html: {}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/projects:
    post:
      tags: [projects]
      summary: Create Project
      description: A project that only you can see, until you share it.
      operationId: create_project
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/ProjectCreate'}, example: {name: Reading study}}}
      responses:
        '201': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/ProjectRead'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
      parameters:
      - {name: Idempotency-Key, in: header, description: Repeating the request with the same key within 24 hours creates nothing new., schema: {type: string, maxLength: 200}}
    get:
      tags: [projects]
      summary: List Projects
      description: 'The projects that you can see: your personal one, and then the others by name.'
      operationId: list_projects
      parameters:
      - {name: limit, in: query, required: false, schema: {type: integer, maximum: 200, minimum: 1, default: 50}}
      - {name: offset, in: query, required: false, schema: {type: integer, maximum: 1000000000, minimum: 0, default: 0}}
      responses:
        '200': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/ProjectReadPage'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/projects/{project_id}:
    get:
      tags: [projects]
      summary: Read Project
      description: A project with its members, and your own role in it.
      operationId: read_project
      parameters:
      - {name: project_id, in: path, required: true, schema: {type: string}, example: example}
      responses:
        '200': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/ProjectRead'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
    delete:
      tags: [projects]
      summary: Delete Project
      description: Delete a project with its data sets and results.
      operationId: delete_project
      parameters:
      - {name: project_id, in: path, required: true, schema: {type: string}, example: example-spare}
      responses:
        '204': {description: Successful Response}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/projects/{project_id}/members/{member}:
    put:
      tags: [projects]
      summary: Share Project
      description: 'Share a project with the user of this name, or change their role.


        This needs a second account on a server with login, so put its name in the example.'
      operationId: share_project
      parameters:
      - {name: project_id, in: path, required: true, schema: {type: string}, example: example-shared}
      - {name: member, in: path, required: true, schema: {type: string}, example: name of a user}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/Sharing'}, example: {role: viewer}}}
      responses:
        '200': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/ProjectRead'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
    delete:
      tags: [projects]
      summary: Unshare Project
      description: Remove a member. Your own name leaves the project.
      operationId: unshare_project
      parameters:
      - {name: project_id, in: path, required: true, schema: {type: string}, example: example-shared}
      - {name: member, in: path, required: true, schema: {type: string}, example: name of a user}
      responses:
        '204': {description: Successful Response}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/datasets/{dataset_id}/move:
    post:
      tags: [projects]
      summary: Move Dataset
      description: 'Move a data set, with its results, from a project that you own to one that you can edit.


        It then belongs to that project''s owner, who alone can move it out again.'
      operationId: move_dataset
      parameters:
      - {name: dataset_id, in: path, required: true, schema: {type: string}, example: example-spare}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/Move'}, example: {project_id: example-2}}}
      responses:
        '200': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/DatasetSummary'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
  /api/v1/health:
    get:
      tags: [service]
      summary: Read Health
      description: 200 when a job would run, and 503 with the reason when it would not. Takes under 2 s.
      operationId: read_health
      responses:
        '200': {description: Successful Response, content: {application/json: {schema: {$ref: '#/components/schemas/Health'}}}}
        4XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
        5XX: {description: 'A problem document, whose `detail` names the cause.', content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}}
components:
  schemas:
    AnalysisKind:
      properties:
        name: {type: string}
        title: {type: string}
        help: {type: string}
        families: {items: {type: string}, type: array, description: Those for which it is defined.}
        needs_groups: {type: boolean, description: It is defined only with a random term.}
      type: object
      required: [name, title, help, families, needs_groups]
      description: An analysis that can be asked for.
    AnalysisRead:
      properties:
        id: {type: string}
        kind: {type: string}
        name: {anyOf: [{type: string}, {type: 'null'}], description: 'What a user has called it, if anything.'}
        project_id: {type: string}
        dataset_id: {anyOf: [{type: string}, {type: 'null'}]}
        status: {type: string, enum: [queued, running, succeeded, failed, cancelled]}
        progress: {type: number, description: From 0 to 1.}
        seconds_left: {anyOf: [{type: number}, {type: 'null'}], description: 'An estimate, for a job that runs in chunks.'}
        compiling: {type: boolean, description: Its worker is still compiling the numerical core.}
        error: {anyOf: [{type: string}, {type: 'null'}], description: Why it failed.}
        created_at: {type: string, format: date-time}
        started_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        finished_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        version: {anyOf: [{type: string}, {type: 'null'}], description: The release of tierfit that computed the result.}
        provenance: {anyOf: [{$ref: '#/components/schemas/Provenance'}, {type: 'null'}]}
        fit_id: {type: string}
        options: {additionalProperties: true, type: object}
        new_dataset_id: {anyOf: [{type: string}, {type: 'null'}], description: 'The data set whose rows were predicted, if not the fit''s own.'}
        result: {anyOf: [{additionalProperties: true, type: object}, {type: 'null'}]}
      type: object
      required: [id, kind, name, project_id, dataset_id, status, progress, seconds_left, compiling, error, created_at, started_at, finished_at, version, provenance, fit_id, options, new_dataset_id, result]
    AnalysisSummary:
      properties:
        id: {type: string}
        kind: {type: string}
        name: {anyOf: [{type: string}, {type: 'null'}], description: 'What a user has called it, if anything.'}
        project_id: {type: string}
        dataset_id: {anyOf: [{type: string}, {type: 'null'}]}
        status: {type: string, enum: [queued, running, succeeded, failed, cancelled]}
        progress: {type: number, description: From 0 to 1.}
        seconds_left: {anyOf: [{type: number}, {type: 'null'}], description: 'An estimate, for a job that runs in chunks.'}
        compiling: {type: boolean, description: Its worker is still compiling the numerical core.}
        error: {anyOf: [{type: string}, {type: 'null'}], description: Why it failed.}
        created_at: {type: string, format: date-time}
        started_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        finished_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        version: {anyOf: [{type: string}, {type: 'null'}], description: The release of tierfit that computed the result.}
        provenance: {anyOf: [{$ref: '#/components/schemas/Provenance'}, {type: 'null'}]}
        fit_id: {type: string}
        options: {additionalProperties: true, type: object}
        new_dataset_id: {anyOf: [{type: string}, {type: 'null'}], description: 'The data set whose rows were predicted, if not the fit''s own.'}
      type: object
      required: [id, kind, name, project_id, dataset_id, status, progress, seconds_left, compiling, error, created_at, started_at, finished_at, version, provenance, fit_id, options, new_dataset_id]
      description: An analysis as a job, whose `kind` is the analysis's name.
    AnalysisSummaryPage:
      properties:
        items: {items: {$ref: '#/components/schemas/AnalysisSummary'}, type: array}
        total: {type: integer}
        limit: {type: integer}
        offset: {type: integer}
      type: object
      required: [items, total, limit, offset]
    Autocorrelation:
      properties:
        time: {type: string}
        group: {type: string}
        lag: {type: number, description: The time between the two; over k lags it is estimate^k.}
        estimate: {type: number}
        se: {anyOf: [{type: number}, {type: 'null'}]}
        lower: {anyOf: [{type: number}, {type: 'null'}]}
        upper: {anyOf: [{type: number}, {type: 'null'}]}
      type: object
      required: [time, group, lag, estimate]
      description: The correlation of two residuals of one group, with its 95% interval.
    Average:
      properties:
        op: {type: string, const: average, default: average}
        name: {type: string, maxLength: 1000, minLength: 1, description: Of the new column. It takes the place of one with the same name.}
        columns: {items: {type: string, maxLength: 1000, minLength: 1}, type: array, maxItems: 1000, minItems: 2}
        min_answered: {anyOf: [{type: integer, minimum: 1.0}, {type: 'null'}], description: 'With fewer items the mean is missing. Left out: all.'}
      additionalProperties: false
      type: object
      required: [name, columns]
      description: The mean of several items in each row.
    BassiriGenerator:
      properties:
        effects: {type: string, enum: [normal, t, skewed], description: 'The group effects'' distribution, scaled to their variances.', default: normal}
        effects_df: {type: number, maximum: 1000000.0, exclusiveMinimum: 0.0, description: 'Of t, or of the χ² of `skewed`.', default: 4.0}
        kind: {type: string, const: bassiri}
        groups: {type: integer, maximum: 1000000.0, minimum: 2.0, default: 30}
        size: {type: integer, maximum: 5000000.0, minimum: 1.0, default: 25}
        icc: {type: number, exclusiveMaximum: 1.0, exclusiveMinimum: 0.0, description: Her d., default: 0.1}
        slope_ratio: {type: number, minimum: 0.0, description: 'Her c: slope over intercept variance.', default: 0.1}
        rho_xy: {type: number, exclusiveMaximum: 1.0, exclusiveMinimum: -1.0, description: Of x and y within groups., default: 0.25}
        rho_intercept: {type: number, exclusiveMaximum: 1.0, exclusiveMinimum: -1.0, description: Of w and the groups' intercepts., default: 0.25}
        rho_slope: {type: number, exclusiveMaximum: 1.0, exclusiveMinimum: -1.0, description: Of w and the groups' slopes., default: 0.25}
      additionalProperties: false
      type: object
      required: [kind]
      description: y ~ x * w + (1 + x | group) in the standardised terms of Bassiri (1988).
    BatchCreate:
      properties:
        spec: {$ref: '#/components/schemas/Spec'}
        by: {anyOf: [{type: string}, {type: 'null'}], description: The column whose values are the subgroups.}
        outcomes: {items: {type: string}, type: array, maxItems: 1000, description: 'Columns, or names of plausible values. Each in turn takes the place of the name on the formula''s left side.'}
        dataset_id: {type: string}
      additionalProperties: false
      type: object
      required: [spec, dataset_id]
      description: The model is fitted for each subgroup and each outcome.
    BatchFit:
      properties:
        subgroup: {anyOf: [{type: string}, {type: 'null'}], description: Null without `by`.}
        outcome: {type: string}
        result: {anyOf: [{$ref: '#/components/schemas/FitResult'}, {type: 'null'}]}
        left_out: {anyOf: [{$ref: '#/components/schemas/LeftOut'}, {type: 'null'}], description: Null without a result.}
        error: {anyOf: [{type: string}, {type: 'null'}], description: Why it could not be fitted.}
      type: object
      required: [subgroup, outcome]
      description: One subgroup and outcome. It has either a result or an error.
    BatchRead:
      properties:
        id: {type: string}
        kind: {type: string}
        name: {anyOf: [{type: string}, {type: 'null'}], description: 'What a user has called it, if anything.'}
        project_id: {type: string}
        dataset_id: {type: string}
        status: {type: string, enum: [queued, running, succeeded, failed, cancelled]}
        progress: {type: number, description: From 0 to 1.}
        seconds_left: {anyOf: [{type: number}, {type: 'null'}], description: 'An estimate, for a job that runs in chunks.'}
        compiling: {type: boolean, description: Its worker is still compiling the numerical core.}
        error: {anyOf: [{type: string}, {type: 'null'}], description: Why it failed.}
        created_at: {type: string, format: date-time}
        started_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        finished_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        version: {anyOf: [{type: string}, {type: 'null'}], description: The release of tierfit that computed the result.}
        provenance: {anyOf: [{$ref: '#/components/schemas/Provenance'}, {type: 'null'}]}
        spec: {$ref: '#/components/schemas/Spec'}
        by: {anyOf: [{type: string}, {type: 'null'}]}
        outcomes: {items: {type: string}, type: array}
        result: {anyOf: [{$ref: '#/components/schemas/BatchResult'}, {type: 'null'}]}
      type: object
      required: [id, kind, name, project_id, dataset_id, status, progress, seconds_left, compiling, error, created_at, started_at, finished_at, version, provenance, spec, by, outcomes, result]
      description: '`result` is there once it has succeeded.'
    BatchResult:
      properties:
        formula: {type: string}
        by: {anyOf: [{type: string}, {type: 'null'}]}
        outcomes: {items: {type: string}, type: array}
        fits: {items: {$ref: '#/components/schemas/BatchFit'}, type: array}
        n_without_subgroup: {anyOf: [{type: integer}, {type: 'null'}], description: 'Rows that no model used, because `by` is missing. Null without `by`.'}
        notes: {items: {$ref: '#/components/schemas/Note'}, type: array}
      type: object
      required: [formula, by, outcomes, fits, notes]
      description: The fits by outcome, and within each by subgroup.
    BatchSummary:
      properties:
        id: {type: string}
        kind: {type: string}
        name: {anyOf: [{type: string}, {type: 'null'}], description: 'What a user has called it, if anything.'}
        project_id: {type: string}
        dataset_id: {type: string}
        status: {type: string, enum: [queued, running, succeeded, failed, cancelled]}
        progress: {type: number, description: From 0 to 1.}
        seconds_left: {anyOf: [{type: number}, {type: 'null'}], description: 'An estimate, for a job that runs in chunks.'}
        compiling: {type: boolean, description: Its worker is still compiling the numerical core.}
        error: {anyOf: [{type: string}, {type: 'null'}], description: Why it failed.}
        created_at: {type: string, format: date-time}
        started_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        finished_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        version: {anyOf: [{type: string}, {type: 'null'}], description: The release of tierfit that computed the result.}
        provenance: {anyOf: [{$ref: '#/components/schemas/Provenance'}, {type: 'null'}]}
        spec: {$ref: '#/components/schemas/Spec'}
        by: {anyOf: [{type: string}, {type: 'null'}]}
        outcomes: {items: {type: string}, type: array}
      type: object
      required: [id, kind, name, project_id, dataset_id, status, progress, seconds_left, compiling, error, created_at, started_at, finished_at, version, provenance, spec, by, outcomes]
      description: A batch as a job.
    BatchSummaryPage:
      properties:
        items: {items: {$ref: '#/components/schemas/BatchSummary'}, type: array}
        total: {type: integer}
        limit: {type: integer}
        offset: {type: integer}
      type: object
      required: [items, total, limit, offset]
    BootstrapEstimate:
      properties:
        term: {type: string}
        quantity: {type: string, enum: [coefficient, threshold, variance, covariance, correlation, overdispersion, log_variance, part_coefficient, measure]}
        estimate: {anyOf: [{type: number}, {type: 'null'}], description: The fit's own.}
        mean: {anyOf: [{type: number}, {type: 'null'}], description: Of the replicates.}
        bias: {anyOf: [{type: number}, {type: 'null'}], description: '`mean` less `estimate`.'}
        se: {anyOf: [{type: number}, {type: 'null'}], description: The replicates' standard deviation.}
        lower: {anyOf: [{type: number}, {type: 'null'}], description: Of the interval that was asked for.}
        upper: {anyOf: [{type: number}, {type: 'null'}]}
        intervals: {additionalProperties: {$ref: '#/components/schemas/Interval'}, propertyNames: {enum: [normal, percentile, basic, bca, studentised, guarded]}, type: object, description: 'That one, and all others that need no further fits.'}
      type: object
      required: [term, quantity, estimate, mean, bias, se, lower, upper, intervals]
      description: One figure of the fit, with what its replicates say about it.
    BootstrapRandomEffects:
      properties:
        group: {type: string}
        terms: {items: {type: string}, type: array}
        covariance: {items: {items: {type: number}, type: array}, type: array}
        se: {items: {items: {anyOf: [{type: number}, {type: 'null'}]}, type: array}, type: array}
        lower: {items: {items: {anyOf: [{type: number}, {type: 'null'}]}, type: array}, type: array}
        upper: {items: {items: {anyOf: [{type: number}, {type: 'null'}]}, type: array}, type: array}
      type: object
      required: [group, terms, covariance, se, lower, upper]
      description: The fit's covariance matrix. An entry that the model fixes at zero has null beside it.
    BootstrapRead:
      properties:
        id: {type: string}
        kind: {type: string}
        name: {anyOf: [{type: string}, {type: 'null'}], description: 'What a user has called it, if anything.'}
        project_id: {type: string}
        dataset_id: {anyOf: [{type: string}, {type: 'null'}]}
        status: {type: string, enum: [queued, running, succeeded, failed, cancelled]}
        progress: {type: number, description: From 0 to 1.}
        seconds_left: {anyOf: [{type: number}, {type: 'null'}], description: 'An estimate, for a job that runs in chunks.'}
        compiling: {type: boolean, description: Its worker is still compiling the numerical core.}
        error: {anyOf: [{type: string}, {type: 'null'}], description: Why it failed.}
        created_at: {type: string, format: date-time}
        started_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        finished_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        version: {anyOf: [{type: string}, {type: 'null'}], description: The release of tierfit that computed the result.}
        provenance: {anyOf: [{$ref: '#/components/schemas/Provenance'}, {type: 'null'}]}
        fit_id: {type: string}
        options: {$ref: '#/components/schemas/BootstrapRequest'}
        result: {anyOf: [{$ref: '#/components/schemas/BootstrapResult'}, {type: 'null'}]}
      type: object
      required: [id, kind, name, project_id, dataset_id, status, progress, seconds_left, compiling, error, created_at, started_at, finished_at, version, provenance, fit_id, options, result]
      description: '`result` is there once it has succeeded.'
    BootstrapRequest:
      properties:
        kind: {type: string, enum: [auto, residual, wang, parametric, case, wild], description: 'How a replicate''s data are drawn. `auto` is `residual`; but `case` with sampling weights, and `parametric` with unequal or correlated residuals.', default: auto}
        replicates: {type: integer, maximum: 100000.0, minimum: 2.0, description: How many are drawn., default: 1000}
        seed: {anyOf: [{type: integer, exclusiveMaximum: 9.223372036854776e+18, minimum: 0.0}, {type: 'null'}], description: 'Left out: one is chosen, and the result records it.'}
        level: {type: number, exclusiveMaximum: 1.0, minimum: 0.5, description: Of the intervals., default: 0.95}
        interval: {type: string, enum: [normal, percentile, basic, bca, studentised, guarded], description: 'For coefficients and thresholds. `guarded` is the studentised interval, widened at either end where the summary''s t interval reaches further.', default: guarded}
        component_interval: {type: string, enum: [normal, percentile, basic, bca, studentised, guarded], description: 'For variance components, ICC and R². `guarded` allows for few groups: it has the shape of a χ² interval for variances and ICC, and takes wider percentiles elsewhere.', default: guarded}
        inner_replicates: {type: integer, maximum: 200.0, minimum: 5.0, description: 'Of each replicate, when `component_interval` is `studentised`.', default: 25}
        null_formula: {anyOf: [{type: string}, {type: 'null'}], description: 'A smaller model to test against, by the bootstrap likelihood ratio.'}
      additionalProperties: false
      type: object
      description: Refit the model to resampled data, for errors and intervals that hold with few groups.
    BootstrapResult:
      properties:
        model: {anyOf: [{$ref: '#/components/schemas/BootstrappedModel'}, {type: 'null'}], description: Null from an earlier release.}
        kind: {type: string, enum: [residual, wang, parametric, case, wild]}
        replicates: {type: integer}
        seed: {type: integer}
        level: {type: number}
        interval: {type: string, enum: [normal, percentile, basic, bca, studentised, guarded]}
        component_interval: {type: string, enum: [normal, percentile, basic, bca, studentised, guarded]}
        n_failed: {type: integer}
        n_singular: {type: integer}
        fixed: {items: {$ref: '#/components/schemas/BootstrapEstimate'}, type: array}
        thresholds: {items: {$ref: '#/components/schemas/BootstrapEstimate'}, type: array}
        ratios: {items: {$ref: '#/components/schemas/Ratio'}, type: array, description: 'The fit''s odds or rate ratios, with these intervals.'}
        random: {items: {$ref: '#/components/schemas/BootstrapRandomEffects'}, type: array}
        components: {items: {$ref: '#/components/schemas/BootstrapEstimate'}, type: array, description: 'Variances, covariances, correlations and a residual structure, one by one.'}
        measures: {items: {$ref: '#/components/schemas/BootstrapEstimate'}, type: array, description: 'ICC and R², named as in a fit.'}
        likelihood_ratio: {anyOf: [{$ref: '#/components/schemas/BootstrapTest'}, {type: 'null'}]}
        draws: {$ref: '#/components/schemas/Replicates'}
        notes: {items: {$ref: '#/components/schemas/Note'}, type: array}
      type: object
      required: [kind, replicates, seed, level, interval, component_interval, n_failed, n_singular, fixed, thresholds, random, components, measures, likelihood_ratio, draws, notes]
      description: Singular replicates are kept. Failed ones are counted and left out.
    BootstrapSummary:
      properties:
        id: {type: string}
        kind: {type: string}
        name: {anyOf: [{type: string}, {type: 'null'}], description: 'What a user has called it, if anything.'}
        project_id: {type: string}
        dataset_id: {anyOf: [{type: string}, {type: 'null'}]}
        status: {type: string, enum: [queued, running, succeeded, failed, cancelled]}
        progress: {type: number, description: From 0 to 1.}
        seconds_left: {anyOf: [{type: number}, {type: 'null'}], description: 'An estimate, for a job that runs in chunks.'}
        compiling: {type: boolean, description: Its worker is still compiling the numerical core.}
        error: {anyOf: [{type: string}, {type: 'null'}], description: Why it failed.}
        created_at: {type: string, format: date-time}
        started_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        finished_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        version: {anyOf: [{type: string}, {type: 'null'}], description: The release of tierfit that computed the result.}
        provenance: {anyOf: [{$ref: '#/components/schemas/Provenance'}, {type: 'null'}]}
        fit_id: {type: string}
        options: {$ref: '#/components/schemas/BootstrapRequest'}
      type: object
      required: [id, kind, name, project_id, dataset_id, status, progress, seconds_left, compiling, error, created_at, started_at, finished_at, version, provenance, fit_id, options]
      description: A bootstrap as a job. Its `options` hold the seed.
    BootstrapSummaryPage:
      properties:
        items: {items: {$ref: '#/components/schemas/BootstrapSummary'}, type: array}
        total: {type: integer}
        limit: {type: integer}
        offset: {type: integer}
      type: object
      required: [items, total, limit, offset]
    BootstrapTest:
      properties:
        null_formula: {type: string}
        statistic: {type: number}
        df: {type: integer}
        p_value: {anyOf: [{type: number}, {type: 'null'}]}
        p_value_se: {anyOf: [{type: number}, {type: 'null'}], description: Its Monte Carlo error.}
        chi_square_p_value: {type: number, description: From the large-sample distribution.}
        n_failed: {type: integer}
      type: object
      required: [null_formula, statistic, df, p_value, p_value_se, chi_square_p_value, n_failed]
      description: The likelihood ratio against a null model, among those of data drawn from that model.
    BootstrappedModel:
      properties:
        formula: {type: string}
        family: {type: string, enum: [gaussian, binomial, ordinal, multinomial, poisson, negative_binomial, gamma]}
        link: {type: string, enum: [identity, logit, probit, cloglog, log]}
        method: {type: string, enum: [auto, reml, ml, laplace, agq, em, mql, pql]}
        reml: {type: boolean, default: false}
        outcome: {type: string}
        event: {anyOf: [{type: string}, {type: 'null'}]}
        n_obs: {type: integer}
        n_dropped: {type: integer}
        n_groups: {additionalProperties: {type: integer}, type: object}
      type: object
      required: [formula, family, link, method, outcome, event, n_obs, n_dropped, n_groups]
      description: The fit that was resampled, by the fields of the same names in its result.
    BuildUpRequest:
      properties:
        predictors_by_level: {type: boolean, description: Add the rows' predictors in a step before those of the groups., default: false}
      additionalProperties: false
      type: object
      description: Single-level, null, fixed predictors, random slopes, cross-level interactions.
    ByNullModel:
      properties:
        random_intercept_only: {anyOf: [{type: number}, {type: 'null'}]}
        fixed_intercept_only: {anyOf: [{type: number}, {type: 'null'}]}
      type: object
      required: [random_intercept_only, fixed_intercept_only]
      description: A figure for each of the two null models, fitted to the same rows.
    ByPrediction:
      properties:
        fixed: {type: number}
        fixed_and_random: {type: number}
      type: object
      required: [fixed, fixed_and_random]
      description: A measure from the fixed part alone, and with the groups' conditional modes added.
    Candidate:
      properties:
        size: {type: integer}
        groups: {anyOf: [{type: integer}, {type: 'null'}], description: Null where max_groups fell short.}
        cost: {anyOf: [{type: number}, {type: 'null'}]}
        power: {anyOf: [{$ref: '#/components/schemas/Rate'}, {type: 'null'}], description: 'From fresh data sets, which had no say in the choice.'}
      type: object
      required: [size, groups, cost, power]
      description: The fewest groups of one size that reached the target. Failed fits count against it.
    Category:
      properties:
        column: {type: string}
        label: {type: string}
        count: {type: integer, description: 'Its rows, unweighted.'}
        other: {anyOf: [{type: string}, {type: 'null'}], description: 'Of two categories, the first, which has no indicator.'}
      type: object
      required: [column, label, count, other]
      description: The category that an indicator stands for.
    Cell:
      properties:
        condition: {additionalProperties: {$ref: '#/components/schemas/JsonValue'}, type: object}
        truth: {items: {$ref: '#/components/schemas/Parameter'}, type: array, description: Of the generator's model.}
        estimators: {items: {$ref: '#/components/schemas/EstimatorSummary'}, type: array}
      type: object
      required: [condition, estimators]
    Changes:
      properties:
        term: {type: string}
        se: {type: number}
        change: {items: {anyOf: [{type: number}, {type: 'null'}]}, type: array, description: 'The estimate without each group, less that with it.'}
      type: object
      required: [term, se, change]
    ChiSquareTest:
      properties:
        statistic: {type: number}
        df: {type: integer}
        p_value: {type: number}
        chi_bar: {type: boolean, description: The p-value is from ½χ²(df − 1) + ½χ²(df)., default: false}
      type: object
      required: [statistic, df, p_value]
      description: A Wald or likelihood-ratio test.
    ClusterRobustRequest:
      properties:
        cluster: {anyOf: [{type: string, maxLength: 2000}, {type: 'null'}], description: 'The column of independent clusters. Left out: the top-level groups.'}
      additionalProperties: false
      type: object
      description: Bias-reduced (CR2) cluster-robust errors with Satterthwaite df.
    ClusterRobustResult:
      properties:
        how_tested: {anyOf: [{type: string}, {type: 'null'}], description: How its errors and df were found. Null if stored without it.}
        cluster: {type: string}
        n_clusters: {type: integer}
        correction: {type: string, enum: [cr2, cr2_scores], description: Whether residuals (unweighted linear models) or scores were corrected.}
        coefficients: {items: {$ref: '#/components/schemas/Coefficient'}, type: array}
        notes: {items: {$ref: '#/components/schemas/Note'}, type: array}
      type: object
      required: [cluster, n_clusters, correction, coefficients, notes]
      description: The fit's coefficients with robust errors and df.
    ClusterRobustResultJob:
      properties:
        id: {type: string}
        kind: {type: string}
        name: {anyOf: [{type: string}, {type: 'null'}], description: 'What a user has called it, if anything.'}
        project_id: {type: string}
        dataset_id: {anyOf: [{type: string}, {type: 'null'}]}
        status: {type: string, enum: [queued, running, succeeded, failed, cancelled]}
        progress: {type: number, description: From 0 to 1.}
        seconds_left: {anyOf: [{type: number}, {type: 'null'}], description: 'An estimate, for a job that runs in chunks.'}
        compiling: {type: boolean, description: Its worker is still compiling the numerical core.}
        error: {anyOf: [{type: string}, {type: 'null'}], description: Why it failed.}
        created_at: {type: string, format: date-time}
        started_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        finished_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        version: {anyOf: [{type: string}, {type: 'null'}], description: The release of tierfit that computed the result.}
        provenance: {anyOf: [{$ref: '#/components/schemas/Provenance'}, {type: 'null'}]}
        fit_id: {type: string}
        options: {additionalProperties: true, type: object}
        new_dataset_id: {anyOf: [{type: string}, {type: 'null'}], description: 'The data set whose rows were predicted, if not the fit''s own.'}
        result: {anyOf: [{$ref: '#/components/schemas/ClusterRobustResult'}, {type: 'null'}]}
      type: object
      required: [id, kind, name, project_id, dataset_id, status, progress, seconds_left, compiling, error, created_at, started_at, finished_at, version, provenance, fit_id, options, new_dataset_id, result]
    Coefficient:
      properties:
        term: {type: string}
        estimate: {anyOf: [{type: number}, {type: 'null'}]}
        se: {anyOf: [{type: number}, {type: 'null'}]}
        df: {anyOf: [{type: number}, {type: 'null'}], description: Of the t distribution; null where z is used.}
        statistic: {anyOf: [{type: number}, {type: 'null'}]}
        p_value: {anyOf: [{type: number}, {type: 'null'}]}
        lower: {anyOf: [{type: number}, {type: 'null'}]}
        upper: {anyOf: [{type: number}, {type: 'null'}]}
      type: object
      required: [term, estimate, se, df, statistic, p_value, lower, upper]
      description: An estimate with its two-sided test against zero and its 95% interval.
    CollinearityRequest:
      properties: {}
      additionalProperties: false
      type: object
    CollinearityResult:
      properties:
        terms: {items: {$ref: '#/components/schemas/Inflation'}, type: array}
        notes: {items: {$ref: '#/components/schemas/Note'}, type: array}
      type: object
      required: [terms, notes]
    CollinearityResultJob:
      properties:
        id: {type: string}
        kind: {type: string}
        name: {anyOf: [{type: string}, {type: 'null'}], description: 'What a user has called it, if anything.'}
        project_id: {type: string}
        dataset_id: {anyOf: [{type: string}, {type: 'null'}]}
        status: {type: string, enum: [queued, running, succeeded, failed, cancelled]}
        progress: {type: number, description: From 0 to 1.}
        seconds_left: {anyOf: [{type: number}, {type: 'null'}], description: 'An estimate, for a job that runs in chunks.'}
        compiling: {type: boolean, description: Its worker is still compiling the numerical core.}
        error: {anyOf: [{type: string}, {type: 'null'}], description: Why it failed.}
        created_at: {type: string, format: date-time}
        started_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        finished_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        version: {anyOf: [{type: string}, {type: 'null'}], description: The release of tierfit that computed the result.}
        provenance: {anyOf: [{$ref: '#/components/schemas/Provenance'}, {type: 'null'}]}
        fit_id: {type: string}
        options: {additionalProperties: true, type: object}
        new_dataset_id: {anyOf: [{type: string}, {type: 'null'}], description: 'The data set whose rows were predicted, if not the fit''s own.'}
        result: {anyOf: [{$ref: '#/components/schemas/CollinearityResult'}, {type: 'null'}]}
      type: object
      required: [id, kind, name, project_id, dataset_id, status, progress, seconds_left, compiling, error, created_at, started_at, finished_at, version, provenance, fit_id, options, new_dataset_id, result]
    ColumnOverview:
      properties:
        name: {type: string}
        distribution: {$ref: '#/components/schemas/Distribution'}
        constant_within: {items: {type: string}, type: array, description: 'The groupings in whose every group it has one value, fewest groups first.'}
        level: {anyOf: [{type: string}, {type: 'null'}], description: 'The first of those, which is the level that it describes. Null where it varies from row to row.'}
      type: object
      required: [name, distribution, constant_within, level]
    ColumnProfile:
      properties:
        name: {type: string}
        kind: {type: string, enum: [number, text, date, duration], description: 'Dates and durations count in days, dates since 1 January 1970. So do their min, mean and max.'}
        label: {anyOf: [{type: string}, {type: 'null'}], description: What the column measures.}
        n_missing: {type: integer}
        n_distinct: {type: integer}
        levels: {anyOf: [{items: {type: string}, type: array}, {type: 'null'}], description: 'The values in their default order, where there are few.'}
        categorical: {type: boolean, description: 'Declared as categories, even if its labels are numbers.', default: false}
        ordered: {type: boolean, description: The levels run from lowest to highest., default: false}
        value_labels: {additionalProperties: {type: string}, type: object, description: 'The file''s codes with their labels, if at most 200.'}
        missing_codes: {items: {type: string}, type: array, description: Values that were declared missing.}
        not_missing: {items: {type: string}, type: array, description: Values that were confirmed to be real.}
        likely_missing: {items: {type: string}, type: array, description: Values that stop a fit until they are declared missing or confirmed.}
        min: {anyOf: [{type: number}, {type: 'null'}]}
        mean: {anyOf: [{type: number}, {type: 'null'}]}
        max: {anyOf: [{type: number}, {type: 'null'}]}
        notes: {items: {$ref: '#/components/schemas/Note'}, type: array}
      type: object
      required: [name, kind, n_missing, n_distinct]
      description: One column at a glance.
    ComparedModel:
      properties:
        name: {type: string}
        title: {anyOf: [{type: string}, {type: 'null'}], description: 'What its user calls it, if that was given.'}
        refitted: {type: boolean, description: '`result` is from other rows, another estimator or reordered categories.'}
        delta_aic: {anyOf: [{type: number}, {type: 'null'}], description: Above the lowest of the converged models.}
        delta_bic: {anyOf: [{type: number}, {type: 'null'}]}
        result: {$ref: '#/components/schemas/FitResult'}
      type: object
      required: [name, refitted, delta_aic, delta_bic, result]
      description: One model as it was compared.
    ComparisonOrder:
      properties:
        fit_ids: {items: {type: string}, type: array, maxItems: 20, minItems: 2}
        titles: {items: {type: string, maxLength: 500}, type: array, description: 'What to call each fit, beside its number.'}
      additionalProperties: false
      type: object
      required: [fit_ids]
      description: Fits to put side by side.
    ComparisonRead:
      properties:
        id: {type: string}
        kind: {type: string}
        name: {anyOf: [{type: string}, {type: 'null'}], description: 'What a user has called it, if anything.'}
        project_id: {type: string}
        dataset_id: {anyOf: [{type: string}, {type: 'null'}]}
        status: {type: string, enum: [queued, running, succeeded, failed, cancelled]}
        progress: {type: number, description: From 0 to 1.}
        seconds_left: {anyOf: [{type: number}, {type: 'null'}], description: 'An estimate, for a job that runs in chunks.'}
        compiling: {type: boolean, description: Its worker is still compiling the numerical core.}
        error: {anyOf: [{type: string}, {type: 'null'}], description: Why it failed.}
        created_at: {type: string, format: date-time}
        started_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        finished_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        version: {anyOf: [{type: string}, {type: 'null'}], description: The release of tierfit that computed the result.}
        provenance: {anyOf: [{$ref: '#/components/schemas/Provenance'}, {type: 'null'}]}
        fit_ids: {items: {type: string}, type: array}
        result: {anyOf: [{$ref: '#/components/schemas/ComparisonResult'}, {type: 'null'}]}
      type: object
      required: [id, kind, name, project_id, dataset_id, status, progress, seconds_left, compiling, error, created_at, started_at, finished_at, version, provenance, fit_ids, result]
      description: '`result` is there once it has succeeded.'
    ComparisonResult:
      properties:
        n_obs: {type: integer}
        models: {items: {$ref: '#/components/schemas/ComparedModel'}, type: array}
        tests: {items: {$ref: '#/components/schemas/NestedTest'}, type: array}
        wald_tests: {items: {$ref: '#/components/schemas/NestedWaldTest'}, type: array, description: 'With sampling weights, these stand in for `tests`.'}
        notes: {items: {$ref: '#/components/schemas/Note'}, type: array}
      type: object
      required: [n_obs, models, tests, notes]
      description: The models in the order given. Each is tested against the largest one nested in it.
    ComparisonResultJob:
      properties:
        id: {type: string}
        kind: {type: string}
        name: {anyOf: [{type: string}, {type: 'null'}], description: 'What a user has called it, if anything.'}
        project_id: {type: string}
        dataset_id: {anyOf: [{type: string}, {type: 'null'}]}
        status: {type: string, enum: [queued, running, succeeded, failed, cancelled]}
        progress: {type: number, description: From 0 to 1.}
        seconds_left: {anyOf: [{type: number}, {type: 'null'}], description: 'An estimate, for a job that runs in chunks.'}
        compiling: {type: boolean, description: Its worker is still compiling the numerical core.}
        error: {anyOf: [{type: string}, {type: 'null'}], description: Why it failed.}
        created_at: {type: string, format: date-time}
        started_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        finished_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        version: {anyOf: [{type: string}, {type: 'null'}], description: The release of tierfit that computed the result.}
        provenance: {anyOf: [{$ref: '#/components/schemas/Provenance'}, {type: 'null'}]}
        fit_id: {type: string}
        options: {additionalProperties: true, type: object}
        new_dataset_id: {anyOf: [{type: string}, {type: 'null'}], description: 'The data set whose rows were predicted, if not the fit''s own.'}
        result: {anyOf: [{$ref: '#/components/schemas/ComparisonResult'}, {type: 'null'}]}
      type: object
      required: [id, kind, name, project_id, dataset_id, status, progress, seconds_left, compiling, error, created_at, started_at, finished_at, version, provenance, fit_id, options, new_dataset_id, result]
    ComparisonSummary:
      properties:
        id: {type: string}
        kind: {type: string}
        name: {anyOf: [{type: string}, {type: 'null'}], description: 'What a user has called it, if anything.'}
        project_id: {type: string}
        dataset_id: {anyOf: [{type: string}, {type: 'null'}]}
        status: {type: string, enum: [queued, running, succeeded, failed, cancelled]}
        progress: {type: number, description: From 0 to 1.}
        seconds_left: {anyOf: [{type: number}, {type: 'null'}], description: 'An estimate, for a job that runs in chunks.'}
        compiling: {type: boolean, description: Its worker is still compiling the numerical core.}
        error: {anyOf: [{type: string}, {type: 'null'}], description: Why it failed.}
        created_at: {type: string, format: date-time}
        started_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        finished_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        version: {anyOf: [{type: string}, {type: 'null'}], description: The release of tierfit that computed the result.}
        provenance: {anyOf: [{$ref: '#/components/schemas/Provenance'}, {type: 'null'}]}
        fit_ids: {items: {type: string}, type: array}
      type: object
      required: [id, kind, name, project_id, dataset_id, status, progress, seconds_left, compiling, error, created_at, started_at, finished_at, version, provenance, fit_ids]
      description: A comparison as a job. Its `dataset_id` is that of the first fit.
    ComparisonSummaryPage:
      properties:
        items: {items: {$ref: '#/components/schemas/ComparisonSummary'}, type: array}
        total: {type: integer}
        limit: {type: integer}
        offset: {type: integer}
      type: object
      required: [items, total, limit, offset]
    Component:
      properties:
        kind: {type: string, enum: [variance, sd, correlation]}
        group: {anyOf: [{type: string}, {type: 'null'}], description: Null for the residual.}
        terms: {items: {type: string}, type: array}
        estimate: {anyOf: [{type: number}, {type: 'null'}]}
        se: {anyOf: [{type: number}, {type: 'null'}]}
        lower: {anyOf: [{type: number}, {type: 'null'}]}
        upper: {anyOf: [{type: number}, {type: 'null'}]}
      type: object
      required: [kind, group, terms, estimate, se, lower, upper]
      description: A variance, standard deviation or correlation, with its Wald error and 95% interval.
    Compute:
      properties:
        op: {type: string, const: compute, default: compute}
        name: {type: string, maxLength: 1000, minLength: 1, description: Of the new column. It takes the place of one with the same name.}
        expression: {type: string, maxLength: 10000, minLength: 1, description: 'Such as `ifelse(age > 65, 1, 0)` or `log(pay)`.'}
      additionalProperties: false
      type: object
      required: [name, expression]
      description: A column from an expression in the formula's grammar.
    Contrast:
      properties:
        at: {additionalProperties: {anyOf: [{type: string}, {type: number}]}, type: object, description: The values that predictors were set to.}
        category: {anyOf: [{type: string}, {type: 'null'}], description: Of an ordinal or multinomial outcome.}
        estimate: {anyOf: [{type: number}, {type: 'null'}]}
        se: {anyOf: [{type: number}, {type: 'null'}]}
        df: {anyOf: [{type: number}, {type: 'null'}], description: Of the t distribution; null where z is used.}
        lower: {anyOf: [{type: number}, {type: 'null'}]}
        upper: {anyOf: [{type: number}, {type: 'null'}]}
        term: {type: string}
        statistic: {anyOf: [{type: number}, {type: 'null'}]}
        p_value: {anyOf: [{type: number}, {type: 'null'}]}
        factor: {type: string}
        p_adjusted: {anyOf: [{type: number}, {type: 'null'}]}
      type: object
      required: [at, category, estimate, se, df, lower, upper, term, statistic, p_value, factor, p_adjusted]
    ContrastTest:
      properties:
        term: {type: string}
        estimate: {anyOf: [{type: number}, {type: 'null'}]}
        se: {anyOf: [{type: number}, {type: 'null'}]}
        df: {anyOf: [{type: number}, {type: 'null'}], description: Of the t distribution; null where z is used.}
        statistic: {anyOf: [{type: number}, {type: 'null'}]}
        p_value: {anyOf: [{type: number}, {type: 'null'}]}
        lower: {anyOf: [{type: number}, {type: 'null'}]}
        upper: {anyOf: [{type: number}, {type: 'null'}]}
        p_adjusted: {anyOf: [{type: number}, {type: 'null'}]}
      type: object
      required: [term, estimate, se, df, statistic, p_value, lower, upper, p_adjusted]
      description: The estimate is the weighted sum less its null value. The interval is not adjusted.
    ContrastsRequest:
      properties:
        errors: {type: string, enum: [auto, model, kenward_roger, cr2], description: '`auto` is what the fit itself reports.', default: auto}
        df: {type: string, enum: [auto, satterthwaite, between_within, none], description: '`auto`: the fit''s own or, with other errors, those that go with them.', default: auto}
        cluster: {anyOf: [{type: string, maxLength: 2000}, {type: 'null'}], description: 'For `cr2`, the column of clusters. Left out: the top-level groups.'}
        contrasts: {items: {$ref: '#/components/schemas/LinearHypothesis'}, type: array, maxItems: 1000, description: 'Left out: each coefficient other than intercepts and thresholds.'}
        adjustment: {type: string, enum: [holm, benjamini_hochberg, none], description: For the number of contrasts., default: holm}
      additionalProperties: false
      type: object
      description: Linear contrasts, tested one by one and together.
    ContrastsResult:
      properties:
        how_tested: {anyOf: [{type: string}, {type: 'null'}], description: How its errors and df were found. Null if stored without it.}
        errors: {type: string, enum: [model, kenward_roger, cr2]}
        df: {anyOf: [{type: string, enum: [satterthwaite, between_within, none]}, {type: 'null'}]}
        adjustment: {type: string, enum: [holm, benjamini_hochberg, none]}
        contrasts: {items: {$ref: '#/components/schemas/ContrastTest'}, type: array}
        joint: {$ref: '#/components/schemas/JointTest'}
        notes: {items: {$ref: '#/components/schemas/Note'}, type: array}
      type: object
      required: [errors, adjustment, contrasts, joint, notes]
      description: Each contrast's test, and the test that all of them hold.
    ContrastsResultJob:
      properties:
        id: {type: string}
        kind: {type: string}
        name: {anyOf: [{type: string}, {type: 'null'}], description: 'What a user has called it, if anything.'}
        project_id: {type: string}
        dataset_id: {anyOf: [{type: string}, {type: 'null'}]}
        status: {type: string, enum: [queued, running, succeeded, failed, cancelled]}
        progress: {type: number, description: From 0 to 1.}
        seconds_left: {anyOf: [{type: number}, {type: 'null'}], description: 'An estimate, for a job that runs in chunks.'}
        compiling: {type: boolean, description: Its worker is still compiling the numerical core.}
        error: {anyOf: [{type: string}, {type: 'null'}], description: Why it failed.}
        created_at: {type: string, format: date-time}
        started_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        finished_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        version: {anyOf: [{type: string}, {type: 'null'}], description: The release of tierfit that computed the result.}
        provenance: {anyOf: [{$ref: '#/components/schemas/Provenance'}, {type: 'null'}]}
        fit_id: {type: string}
        options: {additionalProperties: true, type: object}
        new_dataset_id: {anyOf: [{type: string}, {type: 'null'}], description: 'The data set whose rows were predicted, if not the fit''s own.'}
        result: {anyOf: [{$ref: '#/components/schemas/ContrastsResult'}, {type: 'null'}]}
      type: object
      required: [id, kind, name, project_id, dataset_id, status, progress, seconds_left, compiling, error, created_at, started_at, finished_at, version, provenance, fit_id, options, new_dataset_id, result]
    Correlation:
      properties:
        group: {type: string}
        terms: {prefixItems: [{type: string}, {type: string}], type: array, maxItems: 2, minItems: 2}
        covariance: {type: number}
        covariance_se: {anyOf: [{type: number}, {type: 'null'}]}
        correlation: {anyOf: [{type: number}, {type: 'null'}]}
        se: {anyOf: [{type: number}, {type: 'null'}]}
        lower: {anyOf: [{type: number}, {type: 'null'}]}
        upper: {anyOf: [{type: number}, {type: 'null'}]}
        statistic: {anyOf: [{type: number}, {type: 'null'}]}
        p_value: {anyOf: [{type: number}, {type: 'null'}]}
      type: object
      required: [group, terms, covariance]
      description: Two effects of one grouping. The interval and the test against zero use Fisher's z.
    Covariance:
      properties:
        terms: {items: {type: string}, type: array, description: 'The thresholds, then the fixed coefficients.'}
        matrix: {items: {items: {anyOf: [{type: number}, {type: 'null'}]}, type: array}, type: array, description: A coefficient without a standard error has a row and a column of nulls.}
      type: object
      required: [terms, matrix]
      description: The covariance matrix of the estimates. Its diagonal holds their squared errors.
    Curve:
      properties:
        moderator_at: {anyOf: [{type: string}, {type: number}, {type: 'null'}]}
        landmark: {anyOf: [{type: string, enum: [minimum, sd_below, mean, sd_above, maximum]}, {type: 'null'}], description: Of a number that nobody chose.}
        category: {anyOf: [{type: string}, {type: 'null'}], description: Of an ordinal or multinomial outcome.}
        estimate: {items: {anyOf: [{type: number}, {type: 'null'}]}, type: array}
        lower: {items: {anyOf: [{type: number}, {type: 'null'}]}, type: array}
        upper: {items: {anyOf: [{type: number}, {type: 'null'}]}, type: array}
      type: object
      required: [moderator_at, category, estimate, lower, upper]
      description: The expected outcome with its 95% interval. The lists follow the set's `at`.
    CurveSet:
      properties:
        predictor: {type: string}
        moderator: {anyOf: [{type: string}, {type: 'null'}]}
        at: {anyOf: [{items: {type: number}, type: array}, {items: {type: string}, type: array}]}
        along_dates: {type: boolean, description: '`at` counts days since 1 January 1970.', default: false}
        curves: {items: {$ref: '#/components/schemas/Curve'}, type: array}
        held: {additionalProperties: {anyOf: [{type: string}, {type: number}]}, type: object, description: Where the other predictors were held.}
        averaged_over: {items: {type: string}, type: array, description: Factors whose categories count equally.}
      type: object
      required: [predictor, moderator, at, curves, held, averaged_over]
    CurvesRequest:
      properties:
        predictor: {anyOf: [{type: string, maxLength: 1000}, {type: 'null'}], description: 'Along the axis. Left out: each one in turn.'}
        moderator: {anyOf: [{type: string, maxLength: 1000}, {type: 'null'}], description: 'A curve for each of its values. Left out: as the interactions suggest.'}
        second_moderator: {anyOf: [{type: string, maxLength: 1000}, {type: 'null'}], description: 'A panel for each of its values. Left out: as three-way interactions suggest.'}
        at: {additionalProperties: {items: {anyOf: [{type: boolean}, {type: integer}, {type: number}, {type: string}]}, type: array, maxItems: 8, minItems: 1}, type: object, maxProperties: 50, description: 'Values of moderators, in place of their categories or their mean and one SD either side. One value holds any predictor there.'}
        groups: {type: string, enum: [typical, population], description: '`typical`: random effects at zero. `population`: averaged over.', default: typical}
        scale: {type: string, enum: [response, link], description: '`response`: the outcome''s own units, with a link or a transformation such as log(y) undone. `link`: the linear predictor.', default: response}
      additionalProperties: false
      type: object
    CurvesResult:
      properties:
        quantity: {type: string, description: 'What the curves show, such as `Expected score`.'}
        groups: {type: string, enum: [typical, population]}
        sets: {items: {$ref: '#/components/schemas/CurveSet'}, type: array}
        three_way: {items: {$ref: '#/components/schemas/PanelSet'}, type: array}
        notes: {items: {$ref: '#/components/schemas/Note'}, type: array}
      type: object
      required: [quantity, groups, sets, notes]
    CurvesResultJob:
      properties:
        id: {type: string}
        kind: {type: string}
        name: {anyOf: [{type: string}, {type: 'null'}], description: 'What a user has called it, if anything.'}
        project_id: {type: string}
        dataset_id: {anyOf: [{type: string}, {type: 'null'}]}
        status: {type: string, enum: [queued, running, succeeded, failed, cancelled]}
        progress: {type: number, description: From 0 to 1.}
        seconds_left: {anyOf: [{type: number}, {type: 'null'}], description: 'An estimate, for a job that runs in chunks.'}
        compiling: {type: boolean, description: Its worker is still compiling the numerical core.}
        error: {anyOf: [{type: string}, {type: 'null'}], description: Why it failed.}
        created_at: {type: string, format: date-time}
        started_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        finished_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        version: {anyOf: [{type: string}, {type: 'null'}], description: The release of tierfit that computed the result.}
        provenance: {anyOf: [{$ref: '#/components/schemas/Provenance'}, {type: 'null'}]}
        fit_id: {type: string}
        options: {additionalProperties: true, type: object}
        new_dataset_id: {anyOf: [{type: string}, {type: 'null'}], description: 'The data set whose rows were predicted, if not the fit''s own.'}
        result: {anyOf: [{$ref: '#/components/schemas/CurvesResult'}, {type: 'null'}]}
      type: object
      required: [id, kind, name, project_id, dataset_id, status, progress, seconds_left, compiling, error, created_at, started_at, finished_at, version, provenance, fit_id, options, new_dataset_id, result]
    Cut:
      properties:
        op: {type: string, const: cut, default: cut}
        name: {type: string, maxLength: 1000, minLength: 1, description: Of the new column. It takes the place of one with the same name.}
        column: {type: string, maxLength: 1000, minLength: 1}
        thresholds: {items: {type: number}, type: array, maxItems: 100, minItems: 1, description: In rising order.}
        labels: {anyOf: [{items: {type: string, maxLength: 1000, minLength: 1}, type: array, maxItems: 101}, {type: 'null'}], description: One more than the thresholds.}
        at_threshold: {type: string, enum: [upper, lower], description: The category of a value that equals a threshold., default: upper}
      additionalProperties: false
      type: object
      required: [name, column, thresholds]
      description: Ordered categories from numbers.
    DataSource:
      properties:
        dataset_id: {type: string}
        sha256: {type: string, description: Of the uploaded file.}
        read_options: {additionalProperties: true, type: object}
      type: object
      required: [dataset_id, sha256, read_options]
    DatasetListed:
      properties:
        id: {type: string}
        project_id: {type: string}
        name: {type: string}
        n_rows: {type: integer}
        created_at: {type: string, format: date-time}
        sha256: {type: string, description: 'Of the uploaded file, or of a derived table.'}
        history_id: {type: string, description: Shared by the versions of one data set.}
        is_current: {type: boolean, description: Whether it is the version that the pages list.}
        project_name: {type: string}
        owner: {type: string, description: Of the project.}
        may_edit: {type: boolean, description: Whether you are more than a viewer there.}
        n_versions: {type: integer, description: 'In its history, with those that were undone.'}
      type: object
      required: [id, project_id, name, n_rows, created_at, sha256, history_id, is_current, project_name, owner, may_edit, n_versions]
    DatasetListedPage:
      properties:
        items: {items: {$ref: '#/components/schemas/DatasetListed'}, type: array}
        total: {type: integer}
        limit: {type: integer}
        offset: {type: integer}
      type: object
      required: [items, total, limit, offset]
    DatasetRead:
      properties:
        id: {type: string}
        project_id: {type: string}
        name: {type: string}
        n_rows: {type: integer}
        created_at: {type: string, format: date-time}
        sha256: {type: string, description: 'Of the uploaded file, or of a derived table.'}
        history_id: {type: string, description: Shared by the versions of one data set.}
        is_current: {type: boolean, description: Whether it is the version that the pages list.}
        stored_bytes: {type: integer}
        derivation: {anyOf: [{$ref: '#/components/schemas/Derivation'}, {type: 'null'}], description: Null for an upload.}
        columns: {items: {$ref: '#/components/schemas/ColumnProfile'}, type: array}
        notes: {items: {$ref: '#/components/schemas/Note'}, type: array, description: 'How the file was read, and what to look at.'}
      type: object
      required: [id, project_id, name, n_rows, created_at, sha256, history_id, is_current, stored_bytes, columns, notes]
    DatasetSummary:
      properties:
        id: {type: string}
        project_id: {type: string}
        name: {type: string}
        n_rows: {type: integer}
        created_at: {type: string, format: date-time}
        sha256: {type: string, description: 'Of the uploaded file, or of a derived table.'}
        history_id: {type: string, description: Shared by the versions of one data set.}
        is_current: {type: boolean, description: Whether it is the version that the pages list.}
      type: object
      required: [id, project_id, name, n_rows, created_at, sha256, history_id, is_current]
    DatasetUpdate:
      properties:
        name: {type: string, description: All versions of the data set take it.}
      additionalProperties: false
      type: object
      required: [name]
    DatasetUpload:
      properties:
        sheet: {anyOf: [{type: string}, {type: 'null'}, {const: ''}], description: 'The sheet of a workbook, or the data frame of an R data file: its name, or its number from 1.', examples: ['']}
        separator: {anyOf: [{type: string, enum: [comma, semicolon, tab, pipe, space]}, {type: 'null'}, {const: ''}], description: What stands between the fields of a row., examples: ['']}
        decimal: {anyOf: [{type: string, enum: [point, comma]}, {type: 'null'}, {const: ''}], description: 'The decimal mark: a point (1.5) or a comma (1,5).', examples: ['']}
        date_order: {anyOf: [{type: string, enum: [day_first, month_first]}, {type: 'null'}, {const: ''}], description: Whether a date such as 01/02/2020 begins with the day or the month., examples: ['']}
        encoding: {anyOf: [{type: string}, {type: 'null'}, {const: ''}], description: 'The text encoding, such as utf-8, windows-1251 or shift-jis.', examples: ['']}
        header_row: {anyOf: [{type: integer, minimum: 0.0}, {type: 'null'}, {const: ''}], description: The line that holds the column names; 0 if there is none., examples: ['']}
        first_data_row: {anyOf: [{type: integer, minimum: 1.0}, {type: 'null'}, {const: ''}], description: The line on which the data begin., examples: ['']}
        footer_rows: {anyOf: [{type: integer, maximum: 1000.0, minimum: 0.0}, {type: 'null'}, {const: ''}], description: How many lines at the end are not data., examples: ['']}
        short_rows: {anyOf: [{type: string, enum: [refuse, fill]}, {type: 'null'}, {const: ''}], description: 'With fill, a row that ends early has missing values at its end.', examples: ['']}
        missing: {anyOf: [{type: string, maxLength: 2000}, {type: 'null'}, {const: ''}], description: 'Further marks for a missing value, such as -99; age=999. A mark without a column''s name holds for every column.', examples: ['']}
        not_missing: {anyOf: [{type: string, maxLength: 2000}, {type: 'null'}, {const: ''}], description: 'Values that look like marks for a missing value but are real, such as country=NA; age=99.', examples: ['']}
        file: {type: string, format: binary, contentMediaType: application/octet-stream}
        project_id: {anyOf: [{type: string}, {type: 'null'}, {const: ''}], description: 'Left out: your personal project.', examples: ['']}
      additionalProperties: false
      type: object
      required: [file]
      description: A file, and how to read it where that cannot be told from the file.
    Derivation:
      properties:
        source_id: {type: string}
        source_name: {type: string}
        steps: {items: {oneOf: [{$ref: '#/components/schemas/EditColumn'}, {$ref: '#/components/schemas/WideToLong'}, {$ref: '#/components/schemas/FilterRows'}, {$ref: '#/components/schemas/Join'}, {$ref: '#/components/schemas/Recode'}, {$ref: '#/components/schemas/Cut'}, {$ref: '#/components/schemas/Average'}, {$ref: '#/components/schemas/Compute'}], discriminator: {propertyName: op, mapping: {average: '#/components/schemas/Average', compute: '#/components/schemas/Compute', cut: '#/components/schemas/Cut', edit: '#/components/schemas/EditColumn', filter: '#/components/schemas/FilterRows', join: '#/components/schemas/Join', recode: '#/components/schemas/Recode', wide_to_long: '#/components/schemas/WideToLong'}}}, type: array}
        joined_names: {additionalProperties: {type: string}, type: object, description: 'What the joined data sets were called, by their ids.'}
      type: object
      required: [source_id, source_name, steps]
      description: How a data set was made. Its source may since have been deleted.
    DerivedCreate:
      properties:
        steps: {items: {oneOf: [{$ref: '#/components/schemas/EditColumn'}, {$ref: '#/components/schemas/WideToLong'}, {$ref: '#/components/schemas/FilterRows'}, {$ref: '#/components/schemas/Join'}, {$ref: '#/components/schemas/Recode'}, {$ref: '#/components/schemas/Cut'}, {$ref: '#/components/schemas/Average'}, {$ref: '#/components/schemas/Compute'}], discriminator: {propertyName: op, mapping: {average: '#/components/schemas/Average', compute: '#/components/schemas/Compute', cut: '#/components/schemas/Cut', edit: '#/components/schemas/EditColumn', filter: '#/components/schemas/FilterRows', join: '#/components/schemas/Join', recode: '#/components/schemas/Recode', wide_to_long: '#/components/schemas/WideToLong'}}}, type: array, maxItems: 100, minItems: 1}
        name: {anyOf: [{type: string, maxLength: 200}, {type: 'null'}], description: Of the new data set.}
      additionalProperties: false
      type: object
      required: [steps]
    DescriptivesRequest:
      properties:
        group: {anyOf: [{type: string, maxLength: 1000}, {type: 'null'}], description: 'One grouping factor. Left out: all of them.'}
      additionalProperties: false
      type: object
      description: Means, standard deviations and correlations of the columns that a model reads.
    DescriptivesResult:
      properties:
        n_obs: {type: integer}
        n_left_out: {type: integer}
        variables: {items: {$ref: '#/components/schemas/Variable'}, type: array}
        correlations: {items: {items: {anyOf: [{type: number}, {type: 'null'}]}, type: array}, type: array}
        groupings: {items: {$ref: '#/components/schemas/WithinAndBetween'}, type: array}
        notes: {items: {$ref: '#/components/schemas/Note'}, type: array}
      type: object
      required: [n_obs, n_left_out, variables, correlations, groupings, notes]
      description: Of the rows that the model used, unless a name says otherwise.
    DescriptivesResultJob:
      properties:
        id: {type: string}
        kind: {type: string}
        name: {anyOf: [{type: string}, {type: 'null'}], description: 'What a user has called it, if anything.'}
        project_id: {type: string}
        dataset_id: {anyOf: [{type: string}, {type: 'null'}]}
        status: {type: string, enum: [queued, running, succeeded, failed, cancelled]}
        progress: {type: number, description: From 0 to 1.}
        seconds_left: {anyOf: [{type: number}, {type: 'null'}], description: 'An estimate, for a job that runs in chunks.'}
        compiling: {type: boolean, description: Its worker is still compiling the numerical core.}
        error: {anyOf: [{type: string}, {type: 'null'}], description: Why it failed.}
        created_at: {type: string, format: date-time}
        started_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        finished_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        version: {anyOf: [{type: string}, {type: 'null'}], description: The release of tierfit that computed the result.}
        provenance: {anyOf: [{$ref: '#/components/schemas/Provenance'}, {type: 'null'}]}
        fit_id: {type: string}
        options: {additionalProperties: true, type: object}
        new_dataset_id: {anyOf: [{type: string}, {type: 'null'}], description: 'The data set whose rows were predicted, if not the fit''s own.'}
        result: {anyOf: [{$ref: '#/components/schemas/DescriptivesResult'}, {type: 'null'}]}
      type: object
      required: [id, kind, name, project_id, dataset_id, status, progress, seconds_left, compiling, error, created_at, started_at, finished_at, version, provenance, fit_id, options, new_dataset_id, result]
    Distribution:
      properties:
        counts: {items: {type: integer}, type: array}
        edges: {anyOf: [{items: {type: number}, type: array}, {type: 'null'}], description: One more than the counts.}
        labels: {anyOf: [{items: {type: string}, type: array}, {type: 'null'}]}
        n_other: {type: integer, description: Rows whose value is too rare to be listed., default: 0}
      type: object
      required: [counts]
      description: A histogram, with `edges`, or the counts of the values in `labels`.
    EditColumn:
      properties:
        op: {type: string, const: edit, default: edit}
        column: {type: string, maxLength: 1000, minLength: 1}
        missing: {items: {type: string, maxLength: 1000}, type: array, maxItems: 100, description: 'Values that mean missing, such as -99.'}
        not_missing: {items: {type: string, maxLength: 1000}, type: array, maxItems: 100, description: 'Values that look like missing codes but are real, such as an age of 99.'}
        type: {anyOf: [{type: string, enum: [number, category, date, duration]}, {type: 'null'}]}
        date_order: {anyOf: [{type: string, enum: [day_first, month_first]}, {type: 'null'}], description: 'With the type date: whether 01/02/2020 begins with the day or the month.'}
        order: {anyOf: [{items: {type: string, maxLength: 1000}, type: array, maxItems: 1000}, {type: 'null'}], description: 'Every category, lowest first. The column can then be an ordinal outcome.'}
        reference: {anyOf: [{type: string, maxLength: 1000}, {type: 'null'}], description: The category to put first.}
        label: {anyOf: [{type: string, maxLength: 1000}, {type: 'null'}], description: What the column measures.}
        rename: {anyOf: [{type: string, maxLength: 1000, minLength: 1}, {type: 'null'}]}
      additionalProperties: false
      type: object
      required: [column]
      description: Change how a column is understood. The keys apply in the order in which they stand here.
    Effect:
      properties:
        at: {additionalProperties: {anyOf: [{type: string}, {type: number}]}, type: object, description: The values that predictors were set to.}
        category: {anyOf: [{type: string}, {type: 'null'}], description: Of an ordinal or multinomial outcome.}
        estimate: {anyOf: [{type: number}, {type: 'null'}]}
        se: {anyOf: [{type: number}, {type: 'null'}]}
        df: {anyOf: [{type: number}, {type: 'null'}], description: Of the t distribution; null where z is used.}
        lower: {anyOf: [{type: number}, {type: 'null'}]}
        upper: {anyOf: [{type: number}, {type: 'null'}]}
        term: {type: string}
        statistic: {anyOf: [{type: number}, {type: 'null'}]}
        p_value: {anyOf: [{type: number}, {type: 'null'}]}
      type: object
      required: [at, category, estimate, se, df, lower, upper, term, statistic, p_value]
      description: A slope or a difference, with its two-sided test against zero.
    Estimator:
      properties:
        name: {anyOf: [{type: string, maxLength: 100, minLength: 1}, {type: 'null'}]}
        formula: {anyOf: [{type: string}, {type: 'null'}], description: Another model of the same outcome.}
        single_level: {type: boolean, description: Leave out the random terms., default: false}
        method: {type: string, enum: [auto, reml, ml, laplace, agq, em, mql, pql], default: auto}
        quadrature_points: {anyOf: [{type: integer, maximum: 201.0, minimum: 1.0}, {type: 'null'}]}
        reml: {anyOf: [{type: boolean}, {type: 'null'}]}
        errors: {type: string, enum: [auto, model, kenward_roger, cr2], description: '`auto`: those that the generator''s fit names, where they suit.', default: auto}
        df: {type: string, enum: [auto, satterthwaite, between_within, none], description: Likewise., default: auto}
        z_tests: {type: boolean, description: 'In place of t, as older programs do.', default: false}
        bootstrap: {anyOf: [{$ref: '#/components/schemas/BootstrapRequest'}, {type: 'null'}], description: Take the coefficients' errors and intervals from this bootstrap.}
        bootstrap_mean: {type: boolean, description: 'Estimate by the replicates'' mean, with the interval mean ± z × their SD.', default: false}
        replicates: {anyOf: [{type: integer, maximum: 5000000.0, minimum: 1.0}, {type: 'null'}], description: Analyse only the first so many data sets.}
      additionalProperties: false
      type: object
      description: 'A way to analyse each data set. With no keys: the generator''s model, fitted by default.'
    EstimatorSummary:
      properties:
        name: {type: string}
        n_replicates: {type: integer}
        n_singular: {type: integer}
        n_failed: {type: integer}
        failures: {additionalProperties: {type: integer}, type: object, description: 'The failed fits, by cause.'}
        parameters: {items: {$ref: '#/components/schemas/ParameterSummary'}, type: array}
      type: object
      required: [name, n_replicates, n_singular, n_failed, failures, parameters]
    ExportRead:
      properties:
        name: {type: string}
        title: {type: string}
        extension: {type: string}
        media_type: {type: string}
      type: object
      required: [name, title, extension, media_type]
      description: A file that a result can be written as.
    FTest:
      properties:
        f: {type: number}
        df_num: {type: integer}
        df_den: {anyOf: [{type: number}, {type: 'null'}], description: Null where df_num · F is taken as χ².}
        p_value: {type: number}
      type: object
      required: [f, df_num, df_den, p_value]
      description: A Wald test of pooled estimates (D1).
    Figure:
      properties:
        at: {additionalProperties: {anyOf: [{type: string}, {type: number}]}, type: object, description: The values that predictors were set to.}
        category: {anyOf: [{type: string}, {type: 'null'}], description: Of an ordinal or multinomial outcome.}
        estimate: {anyOf: [{type: number}, {type: 'null'}]}
        se: {anyOf: [{type: number}, {type: 'null'}]}
        df: {anyOf: [{type: number}, {type: 'null'}], description: Of the t distribution; null where z is used.}
        lower: {anyOf: [{type: number}, {type: 'null'}]}
        upper: {anyOf: [{type: number}, {type: 'null'}]}
      type: object
      required: [at, category, estimate, se, df, lower, upper]
    FigureItem:
      properties:
        id: {type: string, pattern: '^[0-9a-zA-Z]{1,40}$'}
        caption: {type: string, maxLength: 300, description: 'If empty, its own title.', default: ''}
        note: {type: string, maxLength: 2000, description: It stands before its own notes., default: ''}
        kind: {type: string, const: figure, default: figure}
        job_id: {type: string, pattern: '^[0-9a-zA-Z]{1,40}$'}
        plot: {type: string, maxLength: 300}
        style: {$ref: '#/components/schemas/FigureStyle', default: {greyscale: false}}
      additionalProperties: false
      type: object
      required: [job_id, plot]
      description: One plot of a result.
    FigureStyle:
      properties:
        title: {anyOf: [{type: string, maxLength: 200}, {type: 'null'}], description: Empty for a figure whose caption is outside.}
        x_label: {anyOf: [{type: string, maxLength: 200}, {type: 'null'}], description: The horizontal axis.}
        y_label: {anyOf: [{type: string, maxLength: 200}, {type: 'null'}], description: The vertical axis.}
        legend_title: {anyOf: [{type: string, maxLength: 200}, {type: 'null'}], description: Only for a plot that has a legend.}
        width: {anyOf: [{type: number, maximum: 12.0, minimum: 2.0}, {type: 'null'}], description: In inches.}
        height: {anyOf: [{type: number, maximum: 16.0, minimum: 1.5}, {type: 'null'}], description: In inches.}
        greyscale: {type: boolean, description: Series then differ in line and marker., default: false}
      additionalProperties: false
      type: object
      description: What is left out stays as the plot has it. An empty text removes that text.
    FilterRows:
      properties:
        op: {type: string, const: filter, default: filter}
        condition: {type: string, maxLength: 10000, minLength: 1, description: Such as `age >= 18 & country == "DE"`.}
      additionalProperties: false
      type: object
      required: [condition]
      description: Keep the rows in which a condition is true.
    FitCreate:
      properties:
        dataset_id: {type: string}
        spec: {$ref: '#/components/schemas/Spec'}
      additionalProperties: false
      type: object
      required: [dataset_id, spec]
    FitRead:
      properties:
        id: {type: string}
        kind: {type: string}
        name: {anyOf: [{type: string}, {type: 'null'}], description: 'What a user has called it, if anything.'}
        project_id: {type: string}
        dataset_id: {type: string}
        status: {type: string, enum: [queued, running, succeeded, failed, cancelled]}
        progress: {type: number, description: From 0 to 1.}
        seconds_left: {anyOf: [{type: number}, {type: 'null'}], description: 'An estimate, for a job that runs in chunks.'}
        compiling: {type: boolean, description: Its worker is still compiling the numerical core.}
        error: {anyOf: [{type: string}, {type: 'null'}], description: Why it failed.}
        created_at: {type: string, format: date-time}
        started_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        finished_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        version: {anyOf: [{type: string}, {type: 'null'}], description: The release of tierfit that computed the result.}
        provenance: {anyOf: [{$ref: '#/components/schemas/Provenance'}, {type: 'null'}]}
        result: {anyOf: [{$ref: '#/components/schemas/FitResult'}, {type: 'null'}]}
        spec: {$ref: '#/components/schemas/Spec'}
      type: object
      required: [id, kind, name, project_id, dataset_id, status, progress, seconds_left, compiling, error, created_at, started_at, finished_at, version, provenance, result, spec]
      description: A fit as a job. `result` is there once it has succeeded.
    FitReadPage:
      properties:
        items: {items: {$ref: '#/components/schemas/FitRead'}, type: array}
        total: {type: integer}
        limit: {type: integer}
        offset: {type: integer}
      type: object
      required: [items, total, limit, offset]
    FitResult:
      properties:
        formula: {type: string}
        family: {type: string, enum: [gaussian, binomial, ordinal, multinomial, poisson, negative_binomial, gamma]}
        link: {type: string, enum: [identity, logit, probit, cloglog, log]}
        method: {type: string, enum: [auto, reml, ml, laplace, agq, em, mql, pql], description: The estimator used; never `auto`.}
        quadrature_points: {anyOf: [{type: integer}, {type: 'null'}]}
        quadrature_group: {anyOf: [{type: string}, {type: 'null'}], description: 'Of crossed factors, the one that quadrature integrated. The others got the Laplace approximation.'}
        reml: {type: boolean, description: Whether the variances maximise a restricted likelihood.}
        errors: {anyOf: [{type: string, enum: [model, kenward_roger, cr2]}, {type: 'null'}], description: The standard errors used; never `auto`. Null if stored without it.}
        df: {anyOf: [{type: string, enum: [satterthwaite, between_within, none]}, {type: 'null'}], description: 'The df used; never `auto`. With `kenward_roger` or `cr2`, `satterthwaite` stands for that method''s own approximation. Null if stored without it.'}
        outcome: {type: string}
        categories: {anyOf: [{items: {type: string}, type: array}, {type: 'null'}], description: 'A categorical outcome''s values in order, reference first.'}
        event: {anyOf: [{type: string}, {type: 'null'}], description: The value of a binary outcome that is modelled.}
        coding: {additionalProperties: {anyOf: [{type: string, enum: [treatment, sum, successive, helmert, polynomial]}, {items: {items: {type: number}, type: array}, type: array}, {additionalProperties: {items: {type: number}, type: array}, type: object}]}, type: object, description: As in the specification. Other categorical predictors have treatment coding.}
        predictors: {additionalProperties: {anyOf: [{items: {type: string}, type: array}, {type: 'null'}]}, type: object, description: 'Each predictor as a formula spells it, with its categories in order, or null if it is numeric. Empty if stored without it.'}
        variable_labels: {additionalProperties: {type: string}, type: object, description: 'What the model''s columns measure, if the file says.'}
        sampling_weights: {additionalProperties: {type: string}, type: object, description: 'If any, the log-likelihood is a pseudo-likelihood.'}
        weight_kind: {anyOf: [{type: string}, {type: 'null'}], description: 'As in the specification, with weights.'}
        weight_scaling: {anyOf: [{type: string}, {type: 'null'}]}
        n_obs: {type: integer}
        n_dropped: {type: integer, description: Rows left out for a missing value in a used column.}
        n_groups: {additionalProperties: {type: integer}, type: object}
        n_parameters: {type: integer}
        log_likelihood: {anyOf: [{type: number}, {type: 'null'}]}
        aic: {anyOf: [{type: number}, {type: 'null'}]}
        bic: {anyOf: [{type: number}, {type: 'null'}]}
        fixed: {items: {$ref: '#/components/schemas/Coefficient'}, type: array}
        thresholds: {items: {$ref: '#/components/schemas/Coefficient'}, type: array}
        covariance: {anyOf: [{$ref: '#/components/schemas/Covariance'}, {type: 'null'}], description: 'Null if stored without it, within a batch or a comparison, and in a list of fits if it has more than 50 terms.'}
        ratios: {items: {$ref: '#/components/schemas/Ratio'}, type: array, description: For the logit and log links.}
        random: {items: {$ref: '#/components/schemas/RandomEffects'}, type: array}
        components: {items: {$ref: '#/components/schemas/Component'}, type: array, description: They come with the measures that need null models.}
        residual_variance: {anyOf: [{type: number}, {type: 'null'}], description: 'With a variance formula, its mean over the rows.'}
        residual_model: {anyOf: [{$ref: '#/components/schemas/ResidualModel'}, {type: 'null'}]}
        dispersion: {anyOf: [{type: number}, {type: 'null'}], description: 'Null where it is infinite, has a formula, or the family has none.'}
        parts: {additionalProperties: {items: {$ref: '#/components/schemas/Coefficient'}, type: array}, type: object, description: 'The coefficients of each formula beside the mean''s, on its link''s scale: under `dispersion`, those of the dispersion''s logarithm.'}
        measures: {$ref: '#/components/schemas/Measures'}
        pooling: {anyOf: [{$ref: '#/components/schemas/Pooling'}, {type: 'null'}]}
        singular: {type: boolean, description: A variance is zero or a correlation is ±1.}
        converged: {type: boolean}
        notes: {items: {$ref: '#/components/schemas/Note'}, type: array}
      type: object
      required: [formula, family, link, method, quadrature_points, reml, outcome, categories, event, n_obs, n_dropped, n_groups, n_parameters, log_likelihood, aic, bic, fixed, thresholds, random, residual_variance, dispersion, measures, singular, converged, notes]
      description: A fitted model.
    FittedGenerator:
      properties:
        effects: {type: string, enum: [normal, t, skewed], description: 'The group effects'' distribution, scaled to their variances.', default: normal}
        effects_df: {type: number, maximum: 1000000.0, exclusiveMinimum: 0.0, description: 'Of t, or of the χ² of `skewed`.', default: 4.0}
        kind: {type: string, const: fitted}
        groups: {anyOf: [{type: integer, maximum: 1000000.0, minimum: 2.0}, {type: 'null'}], description: 'Top-level groups, copied from the fit''s.'}
        size: {anyOf: [{type: integer, maximum: 5000000.0, minimum: 1.0}, {type: 'null'}], description: 'Rows of each lowest group, copied from its own.'}
        coefficients: {additionalProperties: {type: number, maximum: 1000000000000.0, minimum: -1000000000000.0}, type: object, maxProperties: 100, description: True values in place of the estimates.}
      additionalProperties: false
      type: object
      required: [kind]
      description: 'A fitted model as the truth: its rows, with new effects and outcomes.'
    FormulaGenerator:
      properties:
        effects: {type: string, enum: [normal, t, skewed], description: 'The group effects'' distribution, scaled to their variances.', default: normal}
        effects_df: {type: number, maximum: 1000000.0, exclusiveMinimum: 0.0, description: 'Of t, or of the χ² of `skewed`.', default: 4.0}
        kind: {type: string, const: formula, default: formula}
        formula: {type: string}
        family: {type: string, enum: [gaussian, binomial, ordinal, multinomial, poisson, negative_binomial, gamma], default: gaussian}
        link: {anyOf: [{type: string, enum: [identity, logit, probit, cloglog, log]}, {type: 'null'}]}
        coding: {additionalProperties: {anyOf: [{type: string, enum: [treatment, sum, successive, helmert, polynomial]}, {items: {items: {type: number}, type: array}, type: array}, {additionalProperties: {items: {type: number}, type: array}, type: object}]}, type: object, maxProperties: 50, description: 'Of a term such as `factor(arm)`, as in a fit.'}
        groups: {anyOf: [{type: integer, maximum: 1000000.0, minimum: 2.0}, {additionalProperties: {type: integer, maximum: 1000000.0, minimum: 2.0}, type: object, maxProperties: 10}], description: 'At the top level. With crossed groups, a number for each column.', default: 30}
        subgroups: {anyOf: [{type: integer, maximum: 5000000.0, minimum: 1.0}, {type: 'null'}], description: 'In each group, with three levels.'}
        size: {anyOf: [{type: integer, maximum: 5000000.0, minimum: 1.0}, {items: {type: integer, maximum: 5000000.0, minimum: 1.0}, type: array, maxItems: 1000, minItems: 1}], description: 'Members of each lowest group. A list is used in turn. With crossed groups, the rows of each combination; left out, 1.', default: 20}
        size_cv: {type: number, maximum: 3.0, minimum: 0.0, description: 'SD / mean of sizes, drawn from a gamma.', default: 0.0}
        predictors: {additionalProperties: {$ref: '#/components/schemas/Predictor'}, type: object, maxProperties: 50}
        keep_predictors: {type: boolean, description: 'Draw them, and the sizes, once a condition.', default: false}
        coefficients: {additionalProperties: {type: number, maximum: 1000000000000.0, minimum: -1000000000000.0}, type: object, maxProperties: 100, description: By term. An intercept left out is 0.}
        variances: {additionalProperties: {anyOf: [{type: number, maximum: 1000000000000.0, minimum: -1000000000000.0}, {items: {type: number, maximum: 1000000000000.0, minimum: -1000000000000.0}, type: array, maxItems: 100, minItems: 1}, {items: {items: {type: number, maximum: 1000000000000.0, minimum: -1000000000000.0}, type: array, maxItems: 100, minItems: 1}, type: array, maxItems: 100}]}, type: object, maxProperties: 10, description: 'By grouping column: one variance for all its effects, one for each, or their covariance matrix.'}
        residual_variance: {anyOf: [{type: number, maximum: 1000000000000.0, minimum: -1000000000000.0, exclusiveMinimum: 0.0}, {type: 'null'}], description: 'Gaussian; left out, 1.'}
        thresholds: {anyOf: [{items: {type: number, maximum: 1000000000000.0, minimum: -1000000000000.0}, type: array, maxItems: 100, minItems: 1}, {type: 'null'}], description: 'Ordinal; categories are 1, 2, …'}
        categories: {anyOf: [{type: integer, maximum: 30.0, minimum: 2.0}, {type: 'null'}], description: 'Multinomial; named 1, 2, …'}
        dispersion: {anyOf: [{type: number, maximum: 1000000000000.0, minimum: 1.0e-06}, {type: 'null'}], description: For a family that has one.}
        trials: {anyOf: [{type: integer, maximum: 5000000.0, minimum: 1.0}, {type: 'null'}], description: 'A row, for `cbind(successes, failures)`.'}
      additionalProperties: false
      type: object
      required: [formula, variances]
      description: A model with nested or crossed groups, and its true values.
    GroupLinesRequest:
      properties:
        group: {anyOf: [{type: string, maxLength: 1000}, {type: 'null'}], description: 'Left out: each grouping factor.'}
        predictor: {anyOf: [{type: string, maxLength: 1000}, {type: 'null'}], description: 'Left out: those with random slopes, or else one that varies within groups.'}
        lines: {type: integer, maximum: 200.0, minimum: 1.0, description: 'Of more groups, so many are drawn at random.', default: 60}
        seed: {type: integer, exclusiveMaximum: 9.223372036854776e+18, minimum: 0.0, description: For that draw., default: 1}
        scale: {type: string, enum: [response, link], description: '`response`: the outcome''s own units, with a link or a transformation such as log(y) undone. `link`: the linear predictor.', default: response}
      additionalProperties: false
      type: object
    GroupLinesResult:
      properties:
        sets: {items: {$ref: '#/components/schemas/LineSet'}, type: array}
        notes: {items: {$ref: '#/components/schemas/Note'}, type: array}
      type: object
      required: [sets, notes]
    GroupLinesResultJob:
      properties:
        id: {type: string}
        kind: {type: string}
        name: {anyOf: [{type: string}, {type: 'null'}], description: 'What a user has called it, if anything.'}
        project_id: {type: string}
        dataset_id: {anyOf: [{type: string}, {type: 'null'}]}
        status: {type: string, enum: [queued, running, succeeded, failed, cancelled]}
        progress: {type: number, description: From 0 to 1.}
        seconds_left: {anyOf: [{type: number}, {type: 'null'}], description: 'An estimate, for a job that runs in chunks.'}
        compiling: {type: boolean, description: Its worker is still compiling the numerical core.}
        error: {anyOf: [{type: string}, {type: 'null'}], description: Why it failed.}
        created_at: {type: string, format: date-time}
        started_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        finished_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        version: {anyOf: [{type: string}, {type: 'null'}], description: The release of tierfit that computed the result.}
        provenance: {anyOf: [{$ref: '#/components/schemas/Provenance'}, {type: 'null'}]}
        fit_id: {type: string}
        options: {additionalProperties: true, type: object}
        new_dataset_id: {anyOf: [{type: string}, {type: 'null'}], description: 'The data set whose rows were predicted, if not the fit''s own.'}
        result: {anyOf: [{$ref: '#/components/schemas/GroupLinesResult'}, {type: 'null'}]}
      type: object
      required: [id, kind, name, project_id, dataset_id, status, progress, seconds_left, compiling, error, created_at, started_at, finished_at, version, provenance, fit_id, options, new_dataset_id, result]
    GroupResiduals:
      properties:
        term: {type: string}
        mode: {items: {anyOf: [{type: number}, {type: 'null'}]}, type: array}
        standardised: {items: {anyOf: [{type: number}, {type: 'null'}]}, type: array, description: The mode over its own sampling SD.}
      type: object
      required: [term, mode, standardised]
      description: One random effect, with an entry for each label.
    GroupingEffects:
      properties:
        group: {type: string}
        labels: {items: {type: string}, type: array}
        n_obs: {items: {type: integer}, type: array}
        terms: {items: {$ref: '#/components/schemas/TermByGroup'}, type: array}
      type: object
      required: [group, labels, n_obs, terms]
      description: The groups of one factor.
    GroupsRequest:
      properties:
        group: {anyOf: [{type: string, maxLength: 1000}, {type: 'null'}], description: 'One grouping factor. Left out: all of them.'}
      additionalProperties: false
      type: object
      description: Conditional modes, empirical-Bayes and least-squares coefficients, and reliabilities.
    GroupsResult:
      properties:
        groupings: {items: {$ref: '#/components/schemas/GroupingEffects'}, type: array}
        notes: {items: {$ref: '#/components/schemas/Note'}, type: array}
      type: object
      required: [groupings, notes]
      description: From the factor with the fewest groups to that with the most.
    GroupsResultJob:
      properties:
        id: {type: string}
        kind: {type: string}
        name: {anyOf: [{type: string}, {type: 'null'}], description: 'What a user has called it, if anything.'}
        project_id: {type: string}
        dataset_id: {anyOf: [{type: string}, {type: 'null'}]}
        status: {type: string, enum: [queued, running, succeeded, failed, cancelled]}
        progress: {type: number, description: From 0 to 1.}
        seconds_left: {anyOf: [{type: number}, {type: 'null'}], description: 'An estimate, for a job that runs in chunks.'}
        compiling: {type: boolean, description: Its worker is still compiling the numerical core.}
        error: {anyOf: [{type: string}, {type: 'null'}], description: Why it failed.}
        created_at: {type: string, format: date-time}
        started_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        finished_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        version: {anyOf: [{type: string}, {type: 'null'}], description: The release of tierfit that computed the result.}
        provenance: {anyOf: [{$ref: '#/components/schemas/Provenance'}, {type: 'null'}]}
        fit_id: {type: string}
        options: {additionalProperties: true, type: object}
        new_dataset_id: {anyOf: [{type: string}, {type: 'null'}], description: 'The data set whose rows were predicted, if not the fit''s own.'}
        result: {anyOf: [{$ref: '#/components/schemas/GroupsResult'}, {type: 'null'}]}
      type: object
      required: [id, kind, name, project_id, dataset_id, status, progress, seconds_left, compiling, error, created_at, started_at, finished_at, version, provenance, fit_id, options, new_dataset_id, result]
    Health:
      properties:
        status: {type: string, default: ok}
        version: {type: string, default: 0.1.0}
        runner: {type: string, description: '`local` or `celery`.'}
        compiling: {type: boolean, description: 'The core is being compiled; fits work, but start slowly.'}
      type: object
      required: [runner, compiling]
    HedgesG:
      properties:
        term: {type: string}
        difference: {type: number}
        total_sd: {type: number}
        sd_df: {type: number, description: The Satterthwaite df of the total variance.}
        g: {type: number}
        se: {type: number}
        lower: {type: number}
        upper: {type: number}
      type: object
      required: [term, difference, total_sd, sd_df, g, se, lower, upper]
      description: One difference, with its 95% interval.
    HedgesRequest:
      properties:
        terms: {items: {type: string, maxLength: 2000}, type: array, maxItems: 100, description: 'Coefficients of 0/1 columns or categories. Left out: all such main effects.'}
        variance: {type: string, enum: [unadjusted, fitted], description: 'From a model with only the arms and random intercepts, or from this fit, whose covariates take variance away.', default: unadjusted}
      additionalProperties: false
      type: object
      description: Differences between arms in units of the total SD, between and within groups.
    HedgesResult:
      properties:
        how_tested: {anyOf: [{type: string}, {type: 'null'}], description: How its errors and df were found. Null if stored without it.}
        variance: {type: string, enum: [unadjusted, fitted]}
        effects: {items: {$ref: '#/components/schemas/HedgesG'}, type: array}
        notes: {items: {$ref: '#/components/schemas/Note'}, type: array}
      type: object
      required: [variance, effects, notes]
      description: One effect size a term.
    HedgesResultJob:
      properties:
        id: {type: string}
        kind: {type: string}
        name: {anyOf: [{type: string}, {type: 'null'}], description: 'What a user has called it, if anything.'}
        project_id: {type: string}
        dataset_id: {anyOf: [{type: string}, {type: 'null'}]}
        status: {type: string, enum: [queued, running, succeeded, failed, cancelled]}
        progress: {type: number, description: From 0 to 1.}
        seconds_left: {anyOf: [{type: number}, {type: 'null'}], description: 'An estimate, for a job that runs in chunks.'}
        compiling: {type: boolean, description: Its worker is still compiling the numerical core.}
        error: {anyOf: [{type: string}, {type: 'null'}], description: Why it failed.}
        created_at: {type: string, format: date-time}
        started_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        finished_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        version: {anyOf: [{type: string}, {type: 'null'}], description: The release of tierfit that computed the result.}
        provenance: {anyOf: [{$ref: '#/components/schemas/Provenance'}, {type: 'null'}]}
        fit_id: {type: string}
        options: {additionalProperties: true, type: object}
        new_dataset_id: {anyOf: [{type: string}, {type: 'null'}], description: 'The data set whose rows were predicted, if not the fit''s own.'}
        result: {anyOf: [{$ref: '#/components/schemas/HedgesResult'}, {type: 'null'}]}
      type: object
      required: [id, kind, name, project_id, dataset_id, status, progress, seconds_left, compiling, error, created_at, started_at, finished_at, version, provenance, fit_id, options, new_dataset_id, result]
    HistoryRead:
      properties:
        id: {type: string}
        name: {type: string}
        current_id: {type: string}
        versions: {items: {$ref: '#/components/schemas/VersionRead'}, type: array, description: Oldest first.}
      type: object
      required: [id, name, current_id, versions]
    Inflation:
      properties:
        term: {type: string}
        df: {type: integer, description: The term's number of coefficients.}
        gvif: {anyOf: [{type: number}, {type: 'null'}]}
        se_factor: {anyOf: [{type: number}, {type: 'null'}], description: 'GVIF^(1/(2 df)): how much wider intervals are.'}
      type: object
      required: [term, df, gvif, se_factor]
    InfluenceRequest:
      properties:
        group: {anyOf: [{type: string}, {type: 'null'}], description: 'Left out: the factor with the fewest groups.'}
        method: {type: string, enum: [one_step, refit], description: '`one_step` holds the variances; `refit` estimates all anew.', default: one_step}
      additionalProperties: false
      type: object
    InfluenceResult:
      properties:
        group: {type: string}
        method: {type: string, enum: [one_step, refit]}
        labels: {items: {type: string}, type: array}
        n_rows: {items: {type: integer}, type: array}
        cooks_distance: {items: {anyOf: [{type: number}, {type: 'null'}]}, type: array}
        coefficients: {items: {$ref: '#/components/schemas/Changes'}, type: array}
        notes: {items: {$ref: '#/components/schemas/Note'}, type: array}
      type: object
      required: [group, method, labels, n_rows, cooks_distance, coefficients, notes]
      description: Columns have an entry for each label.
    InfluenceResultJob:
      properties:
        id: {type: string}
        kind: {type: string}
        name: {anyOf: [{type: string}, {type: 'null'}], description: 'What a user has called it, if anything.'}
        project_id: {type: string}
        dataset_id: {anyOf: [{type: string}, {type: 'null'}]}
        status: {type: string, enum: [queued, running, succeeded, failed, cancelled]}
        progress: {type: number, description: From 0 to 1.}
        seconds_left: {anyOf: [{type: number}, {type: 'null'}], description: 'An estimate, for a job that runs in chunks.'}
        compiling: {type: boolean, description: Its worker is still compiling the numerical core.}
        error: {anyOf: [{type: string}, {type: 'null'}], description: Why it failed.}
        created_at: {type: string, format: date-time}
        started_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        finished_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        version: {anyOf: [{type: string}, {type: 'null'}], description: The release of tierfit that computed the result.}
        provenance: {anyOf: [{$ref: '#/components/schemas/Provenance'}, {type: 'null'}]}
        fit_id: {type: string}
        options: {additionalProperties: true, type: object}
        new_dataset_id: {anyOf: [{type: string}, {type: 'null'}], description: 'The data set whose rows were predicted, if not the fit''s own.'}
        result: {anyOf: [{$ref: '#/components/schemas/InfluenceResult'}, {type: 'null'}]}
      type: object
      required: [id, kind, name, project_id, dataset_id, status, progress, seconds_left, compiling, error, created_at, started_at, finished_at, version, provenance, fit_id, options, new_dataset_id, result]
    Interval:
      properties:
        lower: {anyOf: [{type: number}, {type: 'null'}]}
        upper: {anyOf: [{type: number}, {type: 'null'}]}
      type: object
      required: [lower, upper]
      description: Both ends are null where the replicates do not define it.
    JobChange:
      properties:
        name: {anyOf: [{type: string}, {type: 'null'}], description: At most 100 characters. Null takes the name away.}
      additionalProperties: false
      type: object
      required: [name]
    JobRead:
      properties:
        id: {type: string}
        kind: {type: string}
        name: {anyOf: [{type: string}, {type: 'null'}], description: 'What a user has called it, if anything.'}
        project_id: {type: string}
        dataset_id: {anyOf: [{type: string}, {type: 'null'}]}
        status: {type: string, enum: [queued, running, succeeded, failed, cancelled]}
        progress: {type: number, description: From 0 to 1.}
        seconds_left: {anyOf: [{type: number}, {type: 'null'}], description: 'An estimate, for a job that runs in chunks.'}
        compiling: {type: boolean, description: Its worker is still compiling the numerical core.}
        error: {anyOf: [{type: string}, {type: 'null'}], description: Why it failed.}
        created_at: {type: string, format: date-time}
        started_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        finished_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        version: {anyOf: [{type: string}, {type: 'null'}], description: The release of tierfit that computed the result.}
        provenance: {anyOf: [{$ref: '#/components/schemas/Provenance'}, {type: 'null'}]}
        result: {}
      type: object
      required: [id, kind, name, project_id, dataset_id, status, progress, seconds_left, compiling, error, created_at, started_at, finished_at, version, provenance, result]
      description: A job of any kind.
    JobSummary:
      properties:
        id: {type: string}
        kind: {type: string}
        name: {anyOf: [{type: string}, {type: 'null'}], description: 'What a user has called it, if anything.'}
        project_id: {type: string}
        dataset_id: {anyOf: [{type: string}, {type: 'null'}]}
        status: {type: string, enum: [queued, running, succeeded, failed, cancelled]}
        progress: {type: number, description: From 0 to 1.}
        seconds_left: {anyOf: [{type: number}, {type: 'null'}], description: 'An estimate, for a job that runs in chunks.'}
        compiling: {type: boolean, description: Its worker is still compiling the numerical core.}
        error: {anyOf: [{type: string}, {type: 'null'}], description: Why it failed.}
        created_at: {type: string, format: date-time}
        started_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        finished_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        version: {anyOf: [{type: string}, {type: 'null'}], description: The release of tierfit that computed the result.}
        provenance: {anyOf: [{$ref: '#/components/schemas/Provenance'}, {type: 'null'}]}
      type: object
      required: [id, kind, name, project_id, dataset_id, status, progress, seconds_left, compiling, error, created_at, started_at, finished_at, version, provenance]
      description: A job of any kind, without its result.
    JohnsonNeyman:
      properties:
        term: {type: string}
        moderator: {type: string}
        at: {additionalProperties: {anyOf: [{type: string}, {type: number}]}, type: object}
        category: {anyOf: [{type: string}, {type: 'null'}]}
        regions: {items: {$ref: '#/components/schemas/Region'}, type: array}
        curve: {anyOf: [{$ref: '#/components/schemas/SlopeCurve'}, {type: 'null'}], description: 'Null if the slope has no test, or was stored without it.'}
      type: object
      required: [term, moderator, at, category, regions]
      description: The moderator's observed range, divided where the slope's test changes its verdict.
    Join:
      properties:
        op: {type: string, const: join, default: join}
        table: {type: string, maxLength: 1000, minLength: 1, description: 'The other table: over REST, a data set''s id.'}
        'on': {items: {type: string, maxLength: 1000, minLength: 1}, type: array, maxItems: 10, minItems: 1, description: The ids' columns here.}
        other_on: {anyOf: [{items: {type: string, maxLength: 1000, minLength: 1}, type: array, maxItems: 10}, {type: 'null'}], description: 'Their names in the other table, if they differ.'}
        columns: {anyOf: [{items: {type: string, maxLength: 1000, minLength: 1}, type: array, maxItems: 5000}, {type: 'null'}], description: 'Which to add. Left out: all.'}
      additionalProperties: false
      type: object
      required: [table, 'on']
      description: Add the columns of a table that has one row for each group. Every row here is kept.
    JointTest:
      properties:
        term: {type: string}
        df_num: {type: integer}
        f: {anyOf: [{type: number}, {type: 'null'}]}
        df_den: {anyOf: [{type: number}, {type: 'null'}], description: Null where df_num · F is taken as χ².}
        p_value: {anyOf: [{type: number}, {type: 'null'}]}
      type: object
      required: [term, df_num]
      description: A Wald F test of several combinations at once.
    JsonValue: {}
    KenwardRogerRequest:
      properties: {}
      additionalProperties: false
      type: object
      description: Kenward and Roger's errors and df for every coefficient of a linear model.
    KenwardRogerResult:
      properties:
        how_tested: {anyOf: [{type: string}, {type: 'null'}], description: How its errors and df were found. Null if stored without it.}
        coefficients: {items: {$ref: '#/components/schemas/Coefficient'}, type: array}
        notes: {items: {$ref: '#/components/schemas/Note'}, type: array}
      type: object
      required: [coefficients, notes]
      description: The REML coefficients with adjusted errors and df.
    KenwardRogerResultJob:
      properties:
        id: {type: string}
        kind: {type: string}
        name: {anyOf: [{type: string}, {type: 'null'}], description: 'What a user has called it, if anything.'}
        project_id: {type: string}
        dataset_id: {anyOf: [{type: string}, {type: 'null'}]}
        status: {type: string, enum: [queued, running, succeeded, failed, cancelled]}
        progress: {type: number, description: From 0 to 1.}
        seconds_left: {anyOf: [{type: number}, {type: 'null'}], description: 'An estimate, for a job that runs in chunks.'}
        compiling: {type: boolean, description: Its worker is still compiling the numerical core.}
        error: {anyOf: [{type: string}, {type: 'null'}], description: Why it failed.}
        created_at: {type: string, format: date-time}
        started_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        finished_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        version: {anyOf: [{type: string}, {type: 'null'}], description: The release of tierfit that computed the result.}
        provenance: {anyOf: [{$ref: '#/components/schemas/Provenance'}, {type: 'null'}]}
        fit_id: {type: string}
        options: {additionalProperties: true, type: object}
        new_dataset_id: {anyOf: [{type: string}, {type: 'null'}], description: 'The data set whose rows were predicted, if not the fit''s own.'}
        result: {anyOf: [{$ref: '#/components/schemas/KenwardRogerResult'}, {type: 'null'}]}
      type: object
      required: [id, kind, name, project_id, dataset_id, status, progress, seconds_left, compiling, error, created_at, started_at, finished_at, version, provenance, fit_id, options, new_dataset_id, result]
    LeftOut:
      properties:
        rows: {type: integer}
        groups: {additionalProperties: {type: integer}, type: object, description: 'By grouping factor, those that lost every row.'}
      type: object
      required: [rows, groups]
      description: What a fit did not use of its subgroup, for a missing value, a zero weight or no trials.
    LevelResiduals:
      properties:
        group: {type: string}
        labels: {items: {type: string}, type: array}
        effects: {items: {$ref: '#/components/schemas/GroupResiduals'}, type: array}
      type: object
      required: [group, labels, effects]
    LevelShare:
      properties:
        group: {anyOf: [{type: string}, {type: 'null'}], description: Null for the level of the rows.}
        variance: {type: number, description: 'With random slopes, its mean over the rows.'}
        vpc: {type: number, description: This level's share.}
        icc: {anyOf: [{type: number}, {type: 'null'}], description: Its share with those of the levels above.}
        median_ratio: {anyOf: [{type: number}, {type: 'null'}], description: The median odds or rate ratio.}
      type: object
      required: [group, variance, vpc]
      description: The variance beyond the fixed part that lies at one level.
    LikelihoodRatios:
      properties:
        random_intercept_only: {anyOf: [{$ref: '#/components/schemas/ChiSquareTest'}, {type: 'null'}]}
        fixed_intercept_only: {anyOf: [{$ref: '#/components/schemas/ChiSquareTest'}, {type: 'null'}]}
        single_level: {anyOf: [{$ref: '#/components/schemas/ChiSquareTest'}, {type: 'null'}], description: 'The same fixed part, without groups.'}
      type: object
      required: [random_intercept_only, fixed_intercept_only, single_level]
      description: Tests of the model, by maximum likelihood, against simpler ones that are nested in it.
    LikelyGrouping:
      properties:
        name: {type: string, description: 'As a result calls it: `school`, or `school:class`.'}
        columns: {items: {type: string}, type: array, description: 'Several where labels such as 1, 2, 3 are reused.'}
        term: {type: string, description: Its random intercept as a formula spells it.}
        n_groups: {type: integer}
        smallest: {type: integer, description: Rows in the smallest group.}
        median: {type: number}
        largest: {type: integer}
        within: {items: {type: string}, type: array, description: 'The groupings in which it is nested, outermost first.'}
        crossed_with: {items: {type: string}, type: array}
      type: object
      required: [name, columns, term, n_groups, smallest, median, largest, within, crossed_with]
      description: Groups that a random term could name.
    Line:
      properties:
        label: {type: string}
        x: {items: {type: number}, type: array}
        y: {items: {anyOf: [{type: number}, {type: 'null'}]}, type: array}
      type: object
      required: [label, x, y]
      description: '`x` holds values of the predictor, or positions among its categories.'
    LineSet:
      properties:
        group: {type: string}
        n_groups: {type: integer}
        predictor: {type: string}
        categories: {anyOf: [{items: {type: string}, type: array}, {type: 'null'}], description: Of a categorical predictor.}
        quantity: {type: string, description: 'What the lines show, such as `Expected score`.'}
        lines: {items: {$ref: '#/components/schemas/Line'}, type: array}
        typical: {$ref: '#/components/schemas/Line', description: With every random effect at zero.}
      type: object
      required: [group, n_groups, predictor, categories, quantity, lines, typical]
    LinearHypothesis:
      properties:
        weights: {additionalProperties: {type: number, maximum: 1.0e+100, minimum: -1.0e+100}, propertyNames: {maxLength: 2000}, type: object, maxProperties: 1000, minProperties: 1, description: 'By term, as the fit names them.'}
        value: {type: number, maximum: 1.0e+100, minimum: -1.0e+100, description: The sum under the null hypothesis., default: 0.0}
        name: {anyOf: [{type: string, maxLength: 2000}, {type: 'null'}], description: 'Left out: the sum, written out.'}
      additionalProperties: false
      type: object
      required: [weights]
      description: The hypothesis that a weighted sum of coefficients equals `value`.
    MarginalEffectsRequest:
      properties:
        confidence: {type: number, maximum: 0.9999, minimum: 0.5, description: The intervals' level., default: 0.95}
        at: {additionalProperties: {items: {anyOf: [{type: boolean}, {type: integer}, {type: number}, {type: string}]}, type: array, maxItems: 200, minItems: 1}, type: object, maxProperties: 50, description: Values to set predictors to. Each combination gets its own results.}
        predictors: {items: {type: string}, type: array, maxItems: 500, description: 'Left out: all of the fixed part''s.'}
        others: {type: string, enum: [observed, means, reference], description: '`observed`: average the effect over the fitted rows. `means`: numbers at their means, categories weighted equally. `reference`: first categories, terms at zero.', default: observed}
        scale: {type: string, enum: [response, link], description: '`response`: the outcome''s own units, with a link or a transformation such as log(y) undone. `link`: the linear predictor.', default: response}
        groups: {anyOf: [{type: string, enum: [typical, population]}, {type: 'null'}], description: '`typical`: every random effect is zero. `population`: averaged over the groups. Left out: `population` for `observed`, otherwise `typical`.'}
      additionalProperties: false
      type: object
    MarginalEffectsResult:
      properties:
        how_tested: {anyOf: [{type: string}, {type: 'null'}], description: How its errors and df were found. Null if stored without it.}
        confidence: {type: number}
        scale: {type: string, enum: [response, link]}
        outcome: {anyOf: [{$ref: '#/components/schemas/OutcomeScale'}, {type: 'null'}], description: 'Null in a result of an earlier release, where both scales of a linear model are that of the formula''s left side.'}
        notes: {items: {$ref: '#/components/schemas/Note'}, type: array}
        held: {additionalProperties: {anyOf: [{type: string}, {type: number}]}, type: object, description: Where the other predictors were held.}
        averaged_over: {items: {type: string}, type: array, description: Factors whose categories count equally.}
        groups: {type: string, enum: [typical, population]}
        others: {type: string, enum: [observed, means, reference]}
        baseline: {items: {$ref: '#/components/schemas/Figure'}, type: array, description: The prediction from which the effects start.}
        effects: {items: {$ref: '#/components/schemas/Effect'}, type: array}
      type: object
      required: [confidence, scale, notes, held, averaged_over, groups, others, baseline, effects]
    MarginalEffectsResultJob:
      properties:
        id: {type: string}
        kind: {type: string}
        name: {anyOf: [{type: string}, {type: 'null'}], description: 'What a user has called it, if anything.'}
        project_id: {type: string}
        dataset_id: {anyOf: [{type: string}, {type: 'null'}]}
        status: {type: string, enum: [queued, running, succeeded, failed, cancelled]}
        progress: {type: number, description: From 0 to 1.}
        seconds_left: {anyOf: [{type: number}, {type: 'null'}], description: 'An estimate, for a job that runs in chunks.'}
        compiling: {type: boolean, description: Its worker is still compiling the numerical core.}
        error: {anyOf: [{type: string}, {type: 'null'}], description: Why it failed.}
        created_at: {type: string, format: date-time}
        started_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        finished_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        version: {anyOf: [{type: string}, {type: 'null'}], description: The release of tierfit that computed the result.}
        provenance: {anyOf: [{$ref: '#/components/schemas/Provenance'}, {type: 'null'}]}
        fit_id: {type: string}
        options: {additionalProperties: true, type: object}
        new_dataset_id: {anyOf: [{type: string}, {type: 'null'}], description: 'The data set whose rows were predicted, if not the fit''s own.'}
        result: {anyOf: [{$ref: '#/components/schemas/MarginalEffectsResult'}, {type: 'null'}]}
      type: object
      required: [id, kind, name, project_id, dataset_id, status, progress, seconds_left, compiling, error, created_at, started_at, finished_at, version, provenance, fit_id, options, new_dataset_id, result]
    MarginalMean:
      properties:
        at: {additionalProperties: {anyOf: [{type: string}, {type: number}]}, type: object, description: The values that predictors were set to.}
        category: {anyOf: [{type: string}, {type: 'null'}], description: Of an ordinal or multinomial outcome.}
        estimate: {anyOf: [{type: number}, {type: 'null'}]}
        se: {anyOf: [{type: number}, {type: 'null'}]}
        df: {anyOf: [{type: number}, {type: 'null'}], description: Of the t distribution; null where z is used.}
        lower: {anyOf: [{type: number}, {type: 'null'}]}
        upper: {anyOf: [{type: number}, {type: 'null'}]}
        factor: {type: string}
        level: {type: string}
      type: object
      required: [at, category, estimate, se, df, lower, upper, factor, level]
    MarginalMeansRequest:
      properties:
        confidence: {type: number, maximum: 0.9999, minimum: 0.5, description: The intervals' level., default: 0.95}
        at: {additionalProperties: {items: {anyOf: [{type: boolean}, {type: integer}, {type: number}, {type: string}]}, type: array, maxItems: 200, minItems: 1}, type: object, maxProperties: 50, description: Values to set predictors to. Each combination gets its own results.}
        errors: {type: string, enum: [auto, model, kenward_roger, cr2], description: '`auto` is what the fit itself reports.', default: auto}
        df: {type: string, enum: [auto, satterthwaite, between_within, none], description: '`auto`: the fit''s own or, with other errors, those that go with them.', default: auto}
        cluster: {anyOf: [{type: string, maxLength: 2000}, {type: 'null'}], description: 'For `cr2`, the column of clusters. Left out: the top-level groups.'}
        factors: {items: {type: string}, type: array, maxItems: 5, description: 'A mean for each combination of these. Left out: each factor in turn.'}
        by: {items: {type: string}, type: array, maxItems: 5, description: Compare within each of their categories.}
        scale: {type: string, enum: [response, link], description: 'Of the means and contrasts. `response`: the outcome''s own units, with a link or a transformation such as log(y) undone. `link`: the linear predictor.', default: response}
        groups: {type: string, enum: [typical, population], description: '`typical`: every random effect is zero. `population`: averaged over the groups.', default: typical}
        contrasts: {type: string, enum: [pairwise, reference, none], description: '`reference`: each mean against one, such as a control.', default: pairwise}
        reference: {anyOf: [{type: string, maxLength: 2000}, {type: 'null'}], description: 'The label of that one mean, such as placebo. Left out: the first.'}
        interaction: {type: boolean, description: 'Give differences of differences, between two or more factors.', default: false}
        ratios: {type: string, enum: [auto, odds, risk, rate, mean, none], description: '`auto`: those that go with a logit or a logarithm.', default: auto}
        adjustment: {type: string, enum: [holm, benjamini_hochberg, none, tukey, dunnett, multivariate_t], description: '`tukey` is for all pairs, `dunnett` for a reference, and `multivariate_t` for any contrasts. These three also make the intervals simultaneous.', default: holm}
      additionalProperties: false
      type: object
    MarginalMeansResult:
      properties:
        how_tested: {anyOf: [{type: string}, {type: 'null'}], description: How its errors and df were found. Null if stored without it.}
        confidence: {type: number}
        scale: {type: string, enum: [response, link]}
        outcome: {anyOf: [{$ref: '#/components/schemas/OutcomeScale'}, {type: 'null'}], description: 'Null in a result of an earlier release, where both scales of a linear model are that of the formula''s left side.'}
        notes: {items: {$ref: '#/components/schemas/Note'}, type: array}
        held: {additionalProperties: {anyOf: [{type: string}, {type: number}]}, type: object, description: Where the other predictors were held.}
        averaged_over: {items: {type: string}, type: array, description: Factors whose categories count equally.}
        groups: {type: string, enum: [typical, population]}
        errors: {anyOf: [{type: string, enum: [model, kenward_roger, cr2]}, {type: 'null'}], description: Null if stored without it.}
        df: {anyOf: [{type: string, enum: [satterthwaite, between_within, none]}, {type: 'null'}], description: Null if stored without it.}
        adjustment: {type: string, enum: [holm, benjamini_hochberg, none, tukey, dunnett, multivariate_t]}
        interaction: {type: boolean, description: The contrasts are differences of differences., default: false}
        means: {items: {$ref: '#/components/schemas/MarginalMean'}, type: array}
        contrasts: {items: {$ref: '#/components/schemas/Contrast'}, type: array, description: 'Differences, on the result''s scale.'}
        ratios: {items: {$ref: '#/components/schemas/Contrast'}, type: array, description: 'The contrasts as ratios, on the response scale. Tests are against 1.'}
        ratio_kind: {anyOf: [{type: string, enum: [odds, cumulative_odds, risk, rate, mean]}, {type: 'null'}], description: 'Null if there are no ratios, or they are those of `outcome.ratios_of`.'}
      type: object
      required: [confidence, scale, notes, held, averaged_over, groups, adjustment, means, contrasts]
    MarginalMeansResultJob:
      properties:
        id: {type: string}
        kind: {type: string}
        name: {anyOf: [{type: string}, {type: 'null'}], description: 'What a user has called it, if anything.'}
        project_id: {type: string}
        dataset_id: {anyOf: [{type: string}, {type: 'null'}]}
        status: {type: string, enum: [queued, running, succeeded, failed, cancelled]}
        progress: {type: number, description: From 0 to 1.}
        seconds_left: {anyOf: [{type: number}, {type: 'null'}], description: 'An estimate, for a job that runs in chunks.'}
        compiling: {type: boolean, description: Its worker is still compiling the numerical core.}
        error: {anyOf: [{type: string}, {type: 'null'}], description: Why it failed.}
        created_at: {type: string, format: date-time}
        started_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        finished_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        version: {anyOf: [{type: string}, {type: 'null'}], description: The release of tierfit that computed the result.}
        provenance: {anyOf: [{$ref: '#/components/schemas/Provenance'}, {type: 'null'}]}
        fit_id: {type: string}
        options: {additionalProperties: true, type: object}
        new_dataset_id: {anyOf: [{type: string}, {type: 'null'}], description: 'The data set whose rows were predicted, if not the fit''s own.'}
        result: {anyOf: [{$ref: '#/components/schemas/MarginalMeansResult'}, {type: 'null'}]}
      type: object
      required: [id, kind, name, project_id, dataset_id, status, progress, seconds_left, compiling, error, created_at, started_at, finished_at, version, provenance, fit_id, options, new_dataset_id, result]
    Measures:
      properties:
        r2_marginal: {anyOf: [{type: number}, {type: 'null'}], description: Share due to the fixed part.}
        r2_conditional: {anyOf: [{type: number}, {type: 'null'}], description: Share due to fixed and random parts.}
        icc_adjusted: {anyOf: [{type: number}, {type: 'null'}], description: Share of the variance beyond the fixed part that lies between groups.}
        r2_mckelvey_zavoina: {anyOf: [{$ref: '#/components/schemas/ByPrediction'}, {type: 'null'}]}
        wald: {anyOf: [{$ref: '#/components/schemas/WaldTest'}, {type: 'null'}], description: Of all coefficients but the intercepts.}
        levels: {items: {$ref: '#/components/schemas/LevelShare'}, type: array}
        design_effect: {anyOf: [{type: number}, {type: 'null'}]}
        null_log_likelihood: {anyOf: [{$ref: '#/components/schemas/ByNullModel'}, {type: 'null'}], description: By maximum likelihood.}
        ml_log_likelihood: {anyOf: [{type: number}, {type: 'null'}], description: 'The model''s own, which is compared with those; a REML fit is refitted.'}
        likelihood_ratio: {anyOf: [{$ref: '#/components/schemas/LikelihoodRatios'}, {type: 'null'}]}
        r2_mcfadden: {anyOf: [{$ref: '#/components/schemas/ByNullModel'}, {type: 'null'}]}
        r2_cox_snell: {anyOf: [{$ref: '#/components/schemas/ByNullModel'}, {type: 'null'}]}
        r2_nagelkerke: {anyOf: [{$ref: '#/components/schemas/ByNullModel'}, {type: 'null'}]}
        r2_aldrich_nelson: {anyOf: [{$ref: '#/components/schemas/ByNullModel'}, {type: 'null'}]}
        r2_veall_zimmermann: {anyOf: [{$ref: '#/components/schemas/ByNullModel'}, {type: 'null'}]}
        r2_efron: {anyOf: [{$ref: '#/components/schemas/ByPrediction'}, {type: 'null'}]}
        icc_null: {anyOf: [{type: number}, {type: 'null'}], description: Of the model with random intercepts only.}
        null_levels: {items: {$ref: '#/components/schemas/NullLevelShare'}, type: array}
        vpc_curves: {items: {$ref: '#/components/schemas/VpcCurve'}, type: array}
        reference_probabilities: {anyOf: [{additionalProperties: {type: number}, type: object}, {type: 'null'}], description: 'Of an ordinal outcome''s categories, with all predictors and effects 0.'}
      type: object
      description: How well the model fits. Those from `null_log_likelihood` on come with the null models.
    MemberRead:
      properties:
        name: {type: string}
        role: {type: string, enum: [viewer, editor, owner]}
        is_active: {type: boolean, description: False once an administrator has deactivated the account.}
      type: object
      required: [name, role, is_active]
    MethodsItem:
      properties:
        id: {type: string, pattern: '^[0-9a-zA-Z]{1,40}$'}
        kind: {type: string, const: methods, default: methods}
        heading: {type: string, maxLength: 300, default: Methods}
        text: {type: string, maxLength: 20000, description: 'If given, it stands in place of tierfit''s paragraph.', default: ''}
      additionalProperties: false
      type: object
      description: The methods paragraph, which follows the models that the report shows.
    MissingInformation:
      properties:
        term: {type: string}
        within: {anyOf: [{type: number}, {type: 'null'}], description: The mean of the fits' squared errors.}
        between: {anyOf: [{type: number}, {type: 'null'}], description: The variance of the fits' estimates.}
        fmi: {anyOf: [{type: number}, {type: 'null'}], description: The fraction of missing information.}
      type: object
      required: [term, within, between, fmi]
      description: Where a pooled coefficient's variance comes from.
    ModelTableStyle:
      properties:
        uncertainty: {type: string, enum: [auto, se, interval], description: '`auto` gives intervals where there are ratios, and errors elsewhere.', default: auto}
        significance: {type: string, enum: [stars, p, none], default: stars}
        ratios: {type: boolean, description: 'Odds or rate ratios, for the models that have them.', default: true}
        decimals: {anyOf: [{type: integer, maximum: 6.0, minimum: 1.0}, {type: 'null'}], description: 'If left out: as many as the smallest error needs.'}
      additionalProperties: false
      type: object
      description: The columns that each model gets.
    ModelsItem:
      properties:
        id: {type: string, pattern: '^[0-9a-zA-Z]{1,40}$'}
        caption: {type: string, maxLength: 300, description: 'If empty, its own title.', default: ''}
        note: {type: string, maxLength: 2000, description: It stands before its own notes., default: ''}
        kind: {type: string, const: models, default: models}
        fit_ids: {items: {type: string, pattern: '^[0-9a-zA-Z]{1,40}$'}, type: array, maxItems: 8, minItems: 1}
        style: {$ref: '#/components/schemas/ModelTableStyle', default: {uncertainty: auto, significance: stars, ratios: true}}
      additionalProperties: false
      type: object
      required: [fit_ids]
      description: Models side by side.
    Move:
      properties:
        project_id: {type: string}
        with_history: {type: boolean, description: 'Also move the data set''s other versions, their results and its report. Otherwise this version leaves its history, and becomes a data set of its own.', default: false}
      additionalProperties: false
      type: object
      required: [project_id]
    NestedTest:
      properties:
        statistic: {type: number}
        df: {type: integer}
        p_value: {type: number}
        chi_bar: {type: boolean, description: The p-value is from ½χ²(df − 1) + ½χ²(df)., default: false}
        smaller: {type: integer}
        larger: {type: integer}
      type: object
      required: [statistic, df, p_value, smaller, larger]
      description: A likelihood-ratio test between two of the models, given by their positions from 0.
    NestedWaldTest:
      properties:
        f: {type: number}
        df_num: {type: integer}
        df_den: {anyOf: [{type: number}, {type: 'null'}], description: Null where df_num · F is taken as χ².}
        p_value: {type: number}
        smaller: {type: integer}
        larger: {type: integer}
      type: object
      required: [f, df_num, df_den, p_value, smaller, larger]
      description: A test of the coefficients that the larger model adds, by that model's own errors.
    NominalPower:
      properties:
        se: {additionalProperties: {type: number}, type: object}
        power: {additionalProperties: {type: number}, type: object}
      type: object
      required: [se, power]
      description: 'By term: the Cramér–Rao bound, and the power of a two-sided z test with that error.'
    NominalPowerCreate:
      properties:
        effects: {type: string, enum: [normal, t, skewed], description: 'The group effects'' distribution, scaled to their variances.', default: normal}
        effects_df: {type: number, maximum: 1000000.0, exclusiveMinimum: 0.0, description: 'Of t, or of the χ² of `skewed`.', default: 4.0}
        kind: {type: string, const: bassiri, default: bassiri}
        groups: {type: integer, maximum: 1000000.0, minimum: 2.0, default: 30}
        size: {type: integer, maximum: 5000000.0, minimum: 1.0, default: 25}
        icc: {type: number, exclusiveMaximum: 1.0, exclusiveMinimum: 0.0, description: Her d., default: 0.1}
        slope_ratio: {type: number, minimum: 0.0, description: 'Her c: slope over intercept variance.', default: 0.1}
        rho_xy: {type: number, exclusiveMaximum: 1.0, exclusiveMinimum: -1.0, description: Of x and y within groups., default: 0.25}
        rho_intercept: {type: number, exclusiveMaximum: 1.0, exclusiveMinimum: -1.0, description: Of w and the groups' intercepts., default: 0.25}
        rho_slope: {type: number, exclusiveMaximum: 1.0, exclusiveMinimum: -1.0, description: Of w and the groups' slopes., default: 0.25}
        alpha: {type: number, maximum: 0.5, minimum: 1.0e-06, default: 0.05}
      additionalProperties: false
      type: object
      description: A design in Bassiri's standardised terms.
    Note:
      properties:
        code: {type: string}
        message: {type: string}
      type: object
      required: [code, message]
      description: Something about the data or the fit that a reader should know.
    NullLevelShare:
      properties:
        group: {anyOf: [{type: string}, {type: 'null'}], description: Null for the level of the rows.}
        variance: {type: number, description: 'With random slopes, its mean over the rows.'}
        vpc: {type: number, description: This level's share.}
        icc: {anyOf: [{type: number}, {type: 'null'}], description: Its share with those of the levels above.}
        median_ratio: {anyOf: [{type: number}, {type: 'null'}], description: The median odds or rate ratio.}
        explained: {anyOf: [{type: number}, {type: 'null'}], description: The share of it that the predictors remove.}
      type: object
      required: [group, variance, vpc, explained]
      description: A level of the model with random intercepts only.
    OutcomeScale:
      properties:
        modelled: {type: string, description: 'The formula''s left side, such as `log(rt)`.'}
        response: {type: string, description: 'What the response scale measures, such as `rt`. It is `modelled` where there is nothing to undo, or the expression cannot be undone.'}
        is_expression: {type: boolean, description: 'The model is linear, and its outcome not a column.'}
        average: {type: string, enum: [mean, geometric mean, harmonic mean, median], description: What a figure on the response scale is., default: mean}
        ratios_of: {anyOf: [{type: string}, {type: 'null'}], description: 'If `modelled` is a logarithm, its argument, which `ratios` compare.'}
      type: object
      required: [modelled, response, is_expression]
      description: What the two scales mean, which matters where a linear model's outcome is an expression.
    Outlier:
      properties:
        label: {type: string}
        x: {type: number}
        y: {type: number}
      type: object
      required: [label, x, y]
    OverdispersionRequest:
      properties: {}
      additionalProperties: false
      type: object
    OverdispersionResult:
      properties:
        pearson: {type: number, description: The sum of squared Pearson residuals.}
        df: {type: number, description: 'The rows, less the effective number of effects fitted.'}
        ratio: {anyOf: [{type: number}, {type: 'null'}], description: Near 1 without overdispersion.}
        alternative: {anyOf: [{type: string}, {type: 'null'}], description: The model that the test compares with.}
        statistic: {anyOf: [{type: number}, {type: 'null'}], description: Of the likelihood-ratio test.}
        p_value: {anyOf: [{type: number}, {type: 'null'}]}
        notes: {items: {$ref: '#/components/schemas/Note'}, type: array}
      type: object
      required: [pearson, df, ratio, alternative, statistic, p_value, notes]
    OverdispersionResultJob:
      properties:
        id: {type: string}
        kind: {type: string}
        name: {anyOf: [{type: string}, {type: 'null'}], description: 'What a user has called it, if anything.'}
        project_id: {type: string}
        dataset_id: {anyOf: [{type: string}, {type: 'null'}]}
        status: {type: string, enum: [queued, running, succeeded, failed, cancelled]}
        progress: {type: number, description: From 0 to 1.}
        seconds_left: {anyOf: [{type: number}, {type: 'null'}], description: 'An estimate, for a job that runs in chunks.'}
        compiling: {type: boolean, description: Its worker is still compiling the numerical core.}
        error: {anyOf: [{type: string}, {type: 'null'}], description: Why it failed.}
        created_at: {type: string, format: date-time}
        started_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        finished_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        version: {anyOf: [{type: string}, {type: 'null'}], description: The release of tierfit that computed the result.}
        provenance: {anyOf: [{$ref: '#/components/schemas/Provenance'}, {type: 'null'}]}
        fit_id: {type: string}
        options: {additionalProperties: true, type: object}
        new_dataset_id: {anyOf: [{type: string}, {type: 'null'}], description: 'The data set whose rows were predicted, if not the fit''s own.'}
        result: {anyOf: [{$ref: '#/components/schemas/OverdispersionResult'}, {type: 'null'}]}
      type: object
      required: [id, kind, name, project_id, dataset_id, status, progress, seconds_left, compiling, error, created_at, started_at, finished_at, version, provenance, fit_id, options, new_dataset_id, result]
    Panel:
      properties:
        at: {anyOf: [{type: string}, {type: number}]}
        landmark: {anyOf: [{type: string, enum: [minimum, sd_below, mean, sd_above, maximum]}, {type: 'null'}], description: Of a number that nobody chose.}
        curve_set: {$ref: '#/components/schemas/CurveSet'}
      type: object
      required: [at, landmark, curve_set]
      description: The curves at one value of a second moderator.
    PanelSet:
      properties:
        second_moderator: {type: string}
        panels: {items: {$ref: '#/components/schemas/Panel'}, type: array}
      type: object
      required: [second_moderator, panels]
    Parameter:
      properties:
        kind: {type: string, enum: [coefficient, variance, covariance, dispersion]}
        group: {anyOf: [{type: string}, {type: 'null'}], description: Of a random effect; null for the residual.}
        term: {type: string}
        'true': {anyOf: [{type: number}, {type: 'null'}], description: Null where the generator does not say.}
      type: object
      required: [kind, term, 'true']
    ParameterSummary:
      properties:
        kind: {type: string, enum: [coefficient, variance, covariance, dispersion]}
        group: {anyOf: [{type: string}, {type: 'null'}], description: Of a random effect; null for the residual.}
        term: {type: string}
        'true': {anyOf: [{type: number}, {type: 'null'}], description: Null where the generator does not say.}
        n: {type: integer}
        mean: {$ref: '#/components/schemas/SimulatedFigure'}
        sd: {anyOf: [{$ref: '#/components/schemas/SimulatedFigure'}, {type: 'null'}]}
        bias: {anyOf: [{$ref: '#/components/schemas/SimulatedFigure'}, {type: 'null'}]}
        relative_bias: {anyOf: [{$ref: '#/components/schemas/SimulatedFigure'}, {type: 'null'}], description: Bias / true value.}
        log_bias: {anyOf: [{$ref: '#/components/schemas/SimulatedFigure'}, {type: 'null'}], description: 'Mean log(estimate / true), where above 0.'}
        mse: {anyOf: [{$ref: '#/components/schemas/SimulatedFigure'}, {type: 'null'}]}
        mean_se: {anyOf: [{$ref: '#/components/schemas/SimulatedFigure'}, {type: 'null'}], description: Root of the mean squared standard error.}
        se_bias: {anyOf: [{$ref: '#/components/schemas/SimulatedFigure'}, {type: 'null'}], description: mean_se / sd − 1.}
        coverage: {anyOf: [{$ref: '#/components/schemas/Rate'}, {type: 'null'}], description: Among the fits that have an interval.}
        width: {anyOf: [{$ref: '#/components/schemas/SimulatedFigure'}, {type: 'null'}]}
        type_i_error: {anyOf: [{$ref: '#/components/schemas/Rate'}, {type: 'null'}], description: Rejections of the true value.}
        power: {anyOf: [{$ref: '#/components/schemas/Rate'}, {type: 'null'}], description: 'Rejections of 0, among the fits with a test.'}
        power_of_all: {anyOf: [{$ref: '#/components/schemas/Rate'}, {type: 'null'}], description: 'Among all data sets, failed ones too.'}
        cramer_rao_se: {anyOf: [{type: number}, {type: 'null'}], description: With Bassiri's generator.}
        nominal_power: {anyOf: [{type: number}, {type: 'null'}], description: Of a z test with that error.}
        other_powers: {items: {$ref: '#/components/schemas/PowerAt'}, type: array}
      type: object
      required: [kind, term, 'true', n, mean]
      description: One parameter over the fits that did not fail, singular ones among them.
    Pattern:
      properties:
        group: {anyOf: [{type: string}, {type: 'null'}], description: Null for the rows.}
        term: {anyOf: [{type: string}, {type: 'null'}]}
        n: {type: integer}
        against: {type: string, description: What the `x` of `scatter` and `trend` is.}
        scatter: {$ref: '#/components/schemas/Points', description: 'All residuals, or a random sample with the largest added.'}
        trend: {$ref: '#/components/schemas/Points', description: 'Means of all residuals, in bins of equal count.'}
        normal: {$ref: '#/components/schemas/Points', description: 'Normal quantiles and the sorted residuals, thinned.'}
        outliers: {items: {$ref: '#/components/schemas/Outlier'}, type: array, description: 'The largest few, if beyond ±2.5.'}
      type: object
      required: [group, term, n, against, scatter, trend, normal, outliers]
      description: The standardised residuals of the rows, or of one random effect.
    PlotRead:
      properties:
        name: {type: string}
        kind: {type: string}
        title: {type: string}
        alt: {type: string, description: 'What it shows, in words.'}
      type: object
      required: [name, kind, title, alt]
      description: A plot that a result offers.
    Points:
      properties:
        x: {items: {type: number}, type: array}
        y: {items: {type: number}, type: array}
      type: object
      required: [x, y]
    Pooled:
      properties:
        estimator: {type: string}
        kind: {type: string, enum: [coefficient, variance, covariance, dispersion]}
        group: {anyOf: [{type: string}, {type: 'null'}]}
        term: {type: string}
        n_cells: {type: integer}
        n: {anyOf: [{type: integer}, {type: 'null'}], description: The fits. Null in a stored study that averaged its cells' ratios.}
        'true': {anyOf: [{type: number}, {type: 'null'}], description: The mean of the fits' true values.}
        mean: {anyOf: [{$ref: '#/components/schemas/SimulatedFigure'}, {type: 'null'}]}
        bias: {anyOf: [{$ref: '#/components/schemas/SimulatedFigure'}, {type: 'null'}]}
        relative_bias: {anyOf: [{$ref: '#/components/schemas/SimulatedFigure'}, {type: 'null'}]}
        se_bias: {anyOf: [{$ref: '#/components/schemas/SimulatedFigure'}, {type: 'null'}]}
        coverage: {anyOf: [{$ref: '#/components/schemas/SimulatedFigure'}, {type: 'null'}]}
        width: {anyOf: [{$ref: '#/components/schemas/SimulatedFigure'}, {type: 'null'}]}
        type_i_error: {anyOf: [{$ref: '#/components/schemas/SimulatedFigure'}, {type: 'null'}]}
        power: {anyOf: [{$ref: '#/components/schemas/SimulatedFigure'}, {type: 'null'}]}
      type: object
      required: [estimator, kind, group, term, n_cells, 'true', mean, bias, relative_bias, se_bias, coverage, width, type_i_error, power]
      description: One parameter over the fits of all cells, each fit counting alike.
    Pooling:
      properties:
        count: {type: integer}
        plausible_values: {additionalProperties: {items: {type: string}, type: array}, type: object}
        imputation: {anyOf: [{type: string}, {type: 'null'}]}
        coefficients: {items: {$ref: '#/components/schemas/MissingInformation'}, type: array, description: The thresholds come first.}
        wald: {anyOf: [{$ref: '#/components/schemas/FTest'}, {type: 'null'}], description: Of all coefficients but the intercepts.}
        variance_test: {anyOf: [{$ref: '#/components/schemas/FTest'}, {type: 'null'}], description: Of a variance formula.}
        ar1_test: {anyOf: [{$ref: '#/components/schemas/FTest'}, {type: 'null'}], description: Of AR(1) residuals.}
      type: object
      required: [count, plausible_values, imputation, coefficients, wald]
      description: How the fits to plausible values or imputations were combined, by Rubin's rules.
    PowerAt:
      properties:
        alpha: {type: number}
        simulated: {anyOf: [{$ref: '#/components/schemas/Rate'}, {type: 'null'}]}
        nominal: {anyOf: [{type: number}, {type: 'null'}]}
      type: object
      required: [alpha, simulated, nominal]
    PowerCurve:
      properties:
        estimator: {type: string}
        term: {type: string}
        over: {type: string, description: '`groups`, `subgroups` or `size`; if crossed, as `groups.item`.'}
        held: {additionalProperties: {$ref: '#/components/schemas/JsonValue'}, type: object}
        at: {items: {type: integer}, type: array}
        power: {items: {$ref: '#/components/schemas/Rate'}, type: array, description: 'Among all data sets, failed ones too.'}
      type: object
      required: [estimator, term, over, held, at, power]
      description: Power over the number or the size of groups, with the other settings held.
    PowerRequest:
      properties:
        randomised: {type: string, enum: [groups, subgroups, members], description: '`groups` is a cluster trial; the others are multisite trials.', default: groups}
        groups: {type: integer, maximum: 1000000.0, minimum: 2.0, description: 'At the top level, in both arms together.'}
        subgroups: {anyOf: [{type: number, maximum: 1000000.0, minimum: 1.0}, {type: 'null'}], description: 'In each, with three levels.'}
        size: {type: number, maximum: 1000000000.0, minimum: 1.0, description: Members of each lowest group.}
        icc: {type: number, exclusiveMaximum: 1.0, minimum: 0.0, description: The share of variance between groups.}
        icc_subgroups: {type: number, exclusiveMaximum: 1.0, minimum: 0.0, description: That between their subgroups., default: 0.0}
        r2_groups: {type: number, exclusiveMaximum: 1.0, minimum: 0.0, description: Explained by covariates at that level., default: 0.0}
        r2_subgroups: {type: number, exclusiveMaximum: 1.0, minimum: 0.0, default: 0.0}
        r2_members: {type: number, exclusiveMaximum: 1.0, minimum: 0.0, default: 0.0}
        covariates: {anyOf: [{type: integer, minimum: 0.0}, {type: 'null'}], description: 'At the top level; each costs a df. Left out: 1 if r2_groups > 0.'}
        effect_variance: {type: number, maximum: 100.0, minimum: 0.0, description: 'Of the effect, over sites.', default: 0.0}
        effect_variance_subgroups: {type: number, maximum: 100.0, minimum: 0.0, default: 0.0}
        allocation: {type: number, maximum: 0.999, minimum: 0.001, description: The share that is treated., default: 0.5}
        alpha: {type: number, exclusiveMaximum: 0.5, minimum: 1.0e-06, default: 0.05}
        sides: {type: integer, enum: [1, 2], default: 2}
        effect_size: {anyOf: [{type: number, maximum: 100.0, minimum: -100.0}, {type: 'null'}], description: In the outcome's SDs.}
        power: {type: number, maximum: 0.9999, minimum: 0.5, description: The target., default: 0.8}
      additionalProperties: false
      type: object
      required: [groups, size, icc]
      description: A trial with two arms and a normal outcome. Variances are shares of the outcome's own.
    PowerResult:
      properties:
        request: {$ref: '#/components/schemas/PowerRequest'}
        se: {type: number, description: Of the standardised effect.}
        df: {type: integer}
        mdes: {type: number, description: The smallest effect size that has the target power.}
        power: {anyOf: [{type: number}, {type: 'null'}], description: 'For `effect_size`, if it was given.'}
        groups_needed: {anyOf: [{type: integer}, {type: 'null'}], description: For the target power at `effect_size`.}
        notes: {items: {$ref: '#/components/schemas/Note'}, type: array}
      type: object
      required: [request, se, df, mdes, power, groups_needed, notes]
    Predicted:
      properties:
        category: {anyOf: [{type: string}, {type: 'null'}], description: Of an ordinal or multinomial outcome.}
        estimate: {items: {anyOf: [{type: number}, {type: 'null'}]}, type: array}
        se: {items: {anyOf: [{type: number}, {type: 'null'}]}, type: array, description: Of the expected outcome.}
        lower: {items: {anyOf: [{type: number}, {type: 'null'}]}, type: array}
        upper: {items: {anyOf: [{type: number}, {type: 'null'}]}, type: array}
      type: object
      required: [category, estimate, se, lower, upper]
      description: One entry for each row of the table; null where the row has no prediction.
    PredictionsCreate:
      properties:
        confidence: {type: number, maximum: 0.9999, minimum: 0.5, description: The intervals' level., default: 0.95}
        rows: {anyOf: [{additionalProperties: {items: {anyOf: [{type: boolean}, {type: integer}, {type: number}, {type: string}, {type: 'null'}]}, type: array, maxItems: 1000000}, type: object, maxProperties: 2000}, {type: 'null'}], description: 'New rows, column by column. Left out: the fitted table.'}
        groups: {type: string, enum: [own, typical, population], description: '`own`: with the effects of each row''s groups. `typical`: every random effect is zero. `population`: averaged over the groups.', default: own}
        scale: {type: string, enum: [response, link], description: '`response`: the outcome''s own units, with a link or a transformation such as log(y) undone. `link`: the linear predictor.', default: response}
        interval: {type: string, enum: [confidence, prediction], description: 'For the expected outcome, or for one further observation.', default: confidence}
        trials: {anyOf: [{type: integer, maximum: 1000000000.0, minimum: 1.0}, {type: 'null'}], description: 'Of the further observation in a binomial model''s prediction interval. Left out: a fitted row''s own.'}
        dataset_id: {anyOf: [{type: string}, {type: 'null'}], description: Predict the rows of this data set.}
      additionalProperties: false
      type: object
    PredictionsResult:
      properties:
        how_tested: {anyOf: [{type: string}, {type: 'null'}], description: How its errors and df were found. Null if stored without it.}
        confidence: {type: number}
        scale: {type: string, enum: [response, link]}
        outcome: {anyOf: [{$ref: '#/components/schemas/OutcomeScale'}, {type: 'null'}], description: 'Null in a result of an earlier release, where both scales of a linear model are that of the formula''s left side.'}
        notes: {items: {$ref: '#/components/schemas/Note'}, type: array}
        groups: {type: string, enum: [own, typical, population]}
        interval: {type: string, enum: [confidence, prediction]}
        predicted: {items: {$ref: '#/components/schemas/Predicted'}, type: array, description: 'One, or one for each category.'}
      type: object
      required: [confidence, scale, notes, groups, interval, predicted]
    PredictionsResultJob:
      properties:
        id: {type: string}
        kind: {type: string}
        name: {anyOf: [{type: string}, {type: 'null'}], description: 'What a user has called it, if anything.'}
        project_id: {type: string}
        dataset_id: {anyOf: [{type: string}, {type: 'null'}]}
        status: {type: string, enum: [queued, running, succeeded, failed, cancelled]}
        progress: {type: number, description: From 0 to 1.}
        seconds_left: {anyOf: [{type: number}, {type: 'null'}], description: 'An estimate, for a job that runs in chunks.'}
        compiling: {type: boolean, description: Its worker is still compiling the numerical core.}
        error: {anyOf: [{type: string}, {type: 'null'}], description: Why it failed.}
        created_at: {type: string, format: date-time}
        started_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        finished_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        version: {anyOf: [{type: string}, {type: 'null'}], description: The release of tierfit that computed the result.}
        provenance: {anyOf: [{$ref: '#/components/schemas/Provenance'}, {type: 'null'}]}
        fit_id: {type: string}
        options: {additionalProperties: true, type: object}
        new_dataset_id: {anyOf: [{type: string}, {type: 'null'}], description: 'The data set whose rows were predicted, if not the fit''s own.'}
        result: {anyOf: [{$ref: '#/components/schemas/PredictionsResult'}, {type: 'null'}]}
      type: object
      required: [id, kind, name, project_id, dataset_id, status, progress, seconds_left, compiling, error, created_at, started_at, finished_at, version, provenance, fit_id, options, new_dataset_id, result]
    Predictor:
      properties:
        kind: {type: string, enum: [normal, uniform, binary, arms, time], description: '`binary` is drawn unit by unit; `arms` are allotted in exact shares within each unit of the level above, or in a Latin square over crossed groups; `time` takes the same values in every group.', default: normal}
        level: {anyOf: [{type: string}, {type: 'null'}], description: The grouping column within which it is constant.}
        mean: {type: number, maximum: 1000000000000.0, minimum: -1000000000000.0, default: 0.0}
        sd: {type: number, maximum: 1000000000000.0, minimum: -1000000000000.0, exclusiveMinimum: 0.0, default: 1.0}
        icc: {type: number, exclusiveMaximum: 1.0, minimum: 0.0, description: Its variance's share at the level above., default: 0.0}
        low: {type: number, maximum: 1000000000000.0, minimum: -1000000000000.0, description: The least value of `uniform`., default: 0.0}
        high: {type: number, maximum: 1000000000000.0, minimum: -1000000000000.0, description: Its greatest value., default: 1.0}
        share: {type: number, exclusiveMaximum: 1.0, exclusiveMinimum: 0.0, description: 'Of ones, in `binary` or two `arms`.', default: 0.5}
        arms: {type: integer, maximum: 20.0, minimum: 2.0, description: 'More than two are equal, and categorical.', default: 2}
        times: {anyOf: [{items: {type: number, maximum: 1000000000000.0, minimum: -1000000000000.0}, type: array, maxItems: 100, minItems: 1}, {type: 'null'}], description: 'Left out: 0, 1, 2 and so on.'}
      additionalProperties: false
      type: object
      description: How a column is drawn. With no keys it is standard normal, and varies between members.
    Preset:
      properties:
        name: {type: string}
        request: {$ref: '#/components/schemas/StudyRequest'}
      type: object
      required: [name, request]
      description: A published study. Its `request` can be changed and sent to `POST /studies`.
    PresetCreate:
      properties:
        replicates: {anyOf: [{type: integer}, {type: 'null'}], description: Data sets a condition.}
        seed: {anyOf: [{type: integer}, {type: 'null'}]}
        project_id: {anyOf: [{type: string}, {type: 'null'}], description: 'Left out: your personal project.'}
      additionalProperties: false
      type: object
      description: What to change in a preset.
    Problem:
      description: An error, as RFC 9457 lays it out.
      properties:
        type: {default: 'about:blank', type: string}
        title: {type: string}
        status: {type: integer}
        detail: {description: 'What went wrong, and what to do about it.', type: string}
      required: [title, status, detail]
      type: object
    ProfileInterval:
      properties:
        parameter: {type: string}
        kind: {type: string, enum: [coefficient, sd, correlation]}
        estimate: {anyOf: [{type: number}, {type: 'null'}]}
        lower: {anyOf: [{type: number}, {type: 'null'}]}
        upper: {anyOf: [{type: number}, {type: 'null'}]}
      type: object
      required: [parameter, kind, estimate, lower, upper]
      description: The values that a likelihood-ratio test would not reject.
    ProfileRequest:
      properties:
        level: {type: number, maximum: 0.9999, minimum: 0.5, description: The confidence level., default: 0.95}
        parameters: {items: {type: string, maxLength: 2000}, type: array, maxItems: 1000, description: 'Names such as `ses`, `sd(ses | school)`, `cor((Intercept), ses | school)` and `sd(residual)`. Left out: all.'}
      additionalProperties: false
      type: object
      description: Profile-likelihood intervals.
    ProfileResult:
      properties:
        level: {type: number}
        intervals: {items: {$ref: '#/components/schemas/ProfileInterval'}, type: array}
        notes: {items: {$ref: '#/components/schemas/Note'}, type: array}
      type: object
      required: [level, intervals, notes]
      description: One interval a parameter.
    ProfileResultJob:
      properties:
        id: {type: string}
        kind: {type: string}
        name: {anyOf: [{type: string}, {type: 'null'}], description: 'What a user has called it, if anything.'}
        project_id: {type: string}
        dataset_id: {anyOf: [{type: string}, {type: 'null'}]}
        status: {type: string, enum: [queued, running, succeeded, failed, cancelled]}
        progress: {type: number, description: From 0 to 1.}
        seconds_left: {anyOf: [{type: number}, {type: 'null'}], description: 'An estimate, for a job that runs in chunks.'}
        compiling: {type: boolean, description: Its worker is still compiling the numerical core.}
        error: {anyOf: [{type: string}, {type: 'null'}], description: Why it failed.}
        created_at: {type: string, format: date-time}
        started_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        finished_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        version: {anyOf: [{type: string}, {type: 'null'}], description: The release of tierfit that computed the result.}
        provenance: {anyOf: [{$ref: '#/components/schemas/Provenance'}, {type: 'null'}]}
        fit_id: {type: string}
        options: {additionalProperties: true, type: object}
        new_dataset_id: {anyOf: [{type: string}, {type: 'null'}], description: 'The data set whose rows were predicted, if not the fit''s own.'}
        result: {anyOf: [{$ref: '#/components/schemas/ProfileResult'}, {type: 'null'}]}
      type: object
      required: [id, kind, name, project_id, dataset_id, status, progress, seconds_left, compiling, error, created_at, started_at, finished_at, version, provenance, fit_id, options, new_dataset_id, result]
    ProjectCreate:
      properties:
        name: {type: string}
      additionalProperties: false
      type: object
      required: [name]
    ProjectRead:
      properties:
        id: {type: string}
        name: {type: string}
        personal: {type: boolean, description: Where uploads go by default. It cannot be shared.}
        role: {type: string, enum: [viewer, editor, owner], description: Your own.}
        members: {items: {$ref: '#/components/schemas/MemberRead'}, type: array, description: The owner first.}
      type: object
      required: [id, name, personal, role, members]
    ProjectReadPage:
      properties:
        items: {items: {$ref: '#/components/schemas/ProjectRead'}, type: array}
        total: {type: integer}
        limit: {type: integer}
        offset: {type: integer}
      type: object
      required: [items, total, limit, offset]
    ProportionalOddsRequest:
      properties: {}
      additionalProperties: false
      type: object
    ProportionalOddsResult:
      properties:
        method: {type: string, enum: [cluster_robust, model_based]}
        overall: {$ref: '#/components/schemas/ScoreTest'}
        terms: {items: {$ref: '#/components/schemas/ScoreTest'}, type: array}
        notes: {items: {$ref: '#/components/schemas/Note'}, type: array}
      type: object
      required: [method, overall, terms, notes]
    ProportionalOddsResultJob:
      properties:
        id: {type: string}
        kind: {type: string}
        name: {anyOf: [{type: string}, {type: 'null'}], description: 'What a user has called it, if anything.'}
        project_id: {type: string}
        dataset_id: {anyOf: [{type: string}, {type: 'null'}]}
        status: {type: string, enum: [queued, running, succeeded, failed, cancelled]}
        progress: {type: number, description: From 0 to 1.}
        seconds_left: {anyOf: [{type: number}, {type: 'null'}], description: 'An estimate, for a job that runs in chunks.'}
        compiling: {type: boolean, description: Its worker is still compiling the numerical core.}
        error: {anyOf: [{type: string}, {type: 'null'}], description: Why it failed.}
        created_at: {type: string, format: date-time}
        started_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        finished_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        version: {anyOf: [{type: string}, {type: 'null'}], description: The release of tierfit that computed the result.}
        provenance: {anyOf: [{$ref: '#/components/schemas/Provenance'}, {type: 'null'}]}
        fit_id: {type: string}
        options: {additionalProperties: true, type: object}
        new_dataset_id: {anyOf: [{type: string}, {type: 'null'}], description: 'The data set whose rows were predicted, if not the fit''s own.'}
        result: {anyOf: [{$ref: '#/components/schemas/ProportionalOddsResult'}, {type: 'null'}]}
      type: object
      required: [id, kind, name, project_id, dataset_id, status, progress, seconds_left, compiling, error, created_at, started_at, finished_at, version, provenance, fit_id, options, new_dataset_id, result]
    Provenance:
      properties:
        specs: {items: {additionalProperties: true, type: object}, type: array, description: The models that it fits or follows from.}
        data: {items: {$ref: '#/components/schemas/DataSource'}, type: array}
        seed: {anyOf: [{type: integer}, {type: 'null'}], description: Null where nothing is drawn at random.}
      type: object
      required: [specs, data, seed]
      description: With the job's `version` and its own request, all that is needed to compute it again.
    RandomEffects:
      properties:
        group: {type: string}
        terms: {items: {type: string}, type: array}
        covariance: {items: {items: {type: number}, type: array}, type: array}
      type: object
      required: [group, terms, covariance]
      description: The covariance matrix of one grouping factor's effects.
    RandomTest:
      properties:
        group: {type: string}
        dropped: {type: string, enum: [term, correlations, group]}
        term: {anyOf: [{type: string}, {type: 'null'}], description: 'The term that no longer varies, if one was dropped.'}
        df: {type: integer, description: The parameters dropped.}
        log_likelihood: {anyOf: [{type: number}, {type: 'null'}], description: Of the simpler model.}
        statistic: {anyOf: [{type: number}, {type: 'null'}]}
        p_value: {anyOf: [{type: number}, {type: 'null'}]}
        chi_bar: {type: boolean, description: The p-value is from ½χ²(df − 1) + ½χ²(df).}
      type: object
      required: [group, dropped, term, df, log_likelihood, chi_bar]
      description: The fit against the same model with less in one grouping's covariance matrix.
    RandomTestsRequest:
      properties:
        groups: {items: {type: string, maxLength: 2000}, type: array, maxItems: 10, description: 'The grouping factors. Left out: all.'}
      additionalProperties: false
      type: object
      description: Likelihood-ratio tests of the random terms and of their correlations.
    RandomTestsResult:
      properties:
        reml: {type: boolean}
        log_likelihood: {type: number}
        tests: {items: {$ref: '#/components/schemas/RandomTest'}, type: array}
        notes: {items: {$ref: '#/components/schemas/Note'}, type: array}
      type: object
      required: [reml, log_likelihood, tests, notes]
      description: The tests, with the log-likelihood of the fit itself.
    RandomTestsResultJob:
      properties:
        id: {type: string}
        kind: {type: string}
        name: {anyOf: [{type: string}, {type: 'null'}], description: 'What a user has called it, if anything.'}
        project_id: {type: string}
        dataset_id: {anyOf: [{type: string}, {type: 'null'}]}
        status: {type: string, enum: [queued, running, succeeded, failed, cancelled]}
        progress: {type: number, description: From 0 to 1.}
        seconds_left: {anyOf: [{type: number}, {type: 'null'}], description: 'An estimate, for a job that runs in chunks.'}
        compiling: {type: boolean, description: Its worker is still compiling the numerical core.}
        error: {anyOf: [{type: string}, {type: 'null'}], description: Why it failed.}
        created_at: {type: string, format: date-time}
        started_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        finished_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        version: {anyOf: [{type: string}, {type: 'null'}], description: The release of tierfit that computed the result.}
        provenance: {anyOf: [{$ref: '#/components/schemas/Provenance'}, {type: 'null'}]}
        fit_id: {type: string}
        options: {additionalProperties: true, type: object}
        new_dataset_id: {anyOf: [{type: string}, {type: 'null'}], description: 'The data set whose rows were predicted, if not the fit''s own.'}
        result: {anyOf: [{$ref: '#/components/schemas/RandomTestsResult'}, {type: 'null'}]}
      type: object
      required: [id, kind, name, project_id, dataset_id, status, progress, seconds_left, compiling, error, created_at, started_at, finished_at, version, provenance, fit_id, options, new_dataset_id, result]
    Rate:
      properties:
        value: {type: number}
        mc_se: {anyOf: [{type: number}, {type: 'null'}]}
        n: {type: integer}
        lower: {type: number}
        upper: {type: number}
      type: object
      required: [value, mc_se, n, lower, upper]
      description: A share of `n` data sets, with Wilson's 95% interval.
    Ratio:
      properties:
        term: {type: string}
        estimate: {anyOf: [{type: number}, {type: 'null'}]}
        lower: {anyOf: [{type: number}, {type: 'null'}]}
        upper: {anyOf: [{type: number}, {type: 'null'}]}
      type: object
      required: [term, estimate, lower, upper]
      description: 'exp(coefficient) with its 95% interval: an odds ratio, or for counts a rate ratio.'
    Recode:
      properties:
        op: {type: string, const: recode, default: recode}
        name: {type: string, maxLength: 1000, minLength: 1, description: Of the new column. It takes the place of one with the same name.}
        column: {type: string, maxLength: 1000, minLength: 1}
        values: {additionalProperties: {anyOf: [{type: string, maxLength: 1000}, {type: 'null'}]}, propertyNames: {maxLength: 1000}, type: object, maxProperties: 1000, minProperties: 1, description: 'Old values with their new ones; null: missing.'}
        others: {type: string, enum: [keep, missing], description: Values not listed., default: keep}
      additionalProperties: false
      type: object
      required: [name, column, values]
      description: A column with some values replaced.
    Region:
      properties:
        lower: {type: number}
        upper: {type: number}
        effect: {type: string, enum: [negative, not significant, positive]}
        share_of_rows: {type: number}
      type: object
      required: [lower, upper, effect, share_of_rows]
    Replicates:
      properties:
        converged: {items: {type: boolean}, type: array}
        singular: {items: {type: boolean}, type: array}
        names: {items: {type: string}, type: array}
        columns: {items: {items: {anyOf: [{type: number}, {type: 'null'}]}, type: array}, type: array}
      type: object
      required: [converged, singular, names, columns]
      description: Every replicate, column by column. A failed one holds nulls.
    ReportContent:
      properties:
        title: {type: string, maxLength: 300, description: 'If empty, one is made from the data set''s name.', default: ''}
        labels: {additionalProperties: {type: string, maxLength: 300}, propertyNames: {maxLength: 300}, type: object, maxProperties: 1000, description: 'What to call columns, in place of their labels in the data set.'}
        decimals: {anyOf: [{type: integer, maximum: 6.0, minimum: 1.0}, {type: 'null'}], description: Of tables that choose none.}
        items: {items: {oneOf: [{$ref: '#/components/schemas/TextItem'}, {$ref: '#/components/schemas/MethodsItem'}, {$ref: '#/components/schemas/TableItem'}, {$ref: '#/components/schemas/FigureItem'}, {$ref: '#/components/schemas/ModelsItem'}], discriminator: {propertyName: kind, mapping: {figure: '#/components/schemas/FigureItem', methods: '#/components/schemas/MethodsItem', models: '#/components/schemas/ModelsItem', table: '#/components/schemas/TableItem', text: '#/components/schemas/TextItem'}}}, type: array, maxItems: 100}
      additionalProperties: false
      type: object
      description: A report. Its jobs are those of any version of its data set.
    ResidualModel:
      properties:
        variance: {items: {$ref: '#/components/schemas/Coefficient'}, type: array, description: The coefficients of the variance's logarithm.}
        variance_test: {anyOf: [{$ref: '#/components/schemas/ChiSquareTest'}, {type: 'null'}]}
        ar1: {anyOf: [{$ref: '#/components/schemas/Autocorrelation'}, {type: 'null'}]}
        ar1_test: {anyOf: [{$ref: '#/components/schemas/ChiSquareTest'}, {type: 'null'}]}
      type: object
      description: The level-1 residuals' structure. Each part is tested against the model without it.
    ResidualPatternsRequest:
      properties:
        seed: {type: integer, exclusiveMaximum: 9.223372036854776e+18, minimum: 0.0, description: 'For quantile residuals, and for thinning.', default: 1}
      additionalProperties: false
      type: object
    ResidualPatternsResult:
      properties:
        patterns: {items: {$ref: '#/components/schemas/Pattern'}, type: array}
        notes: {items: {$ref: '#/components/schemas/Note'}, type: array}
      type: object
      required: [patterns, notes]
    ResidualPatternsResultJob:
      properties:
        id: {type: string}
        kind: {type: string}
        name: {anyOf: [{type: string}, {type: 'null'}], description: 'What a user has called it, if anything.'}
        project_id: {type: string}
        dataset_id: {anyOf: [{type: string}, {type: 'null'}]}
        status: {type: string, enum: [queued, running, succeeded, failed, cancelled]}
        progress: {type: number, description: From 0 to 1.}
        seconds_left: {anyOf: [{type: number}, {type: 'null'}], description: 'An estimate, for a job that runs in chunks.'}
        compiling: {type: boolean, description: Its worker is still compiling the numerical core.}
        error: {anyOf: [{type: string}, {type: 'null'}], description: Why it failed.}
        created_at: {type: string, format: date-time}
        started_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        finished_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        version: {anyOf: [{type: string}, {type: 'null'}], description: The release of tierfit that computed the result.}
        provenance: {anyOf: [{$ref: '#/components/schemas/Provenance'}, {type: 'null'}]}
        fit_id: {type: string}
        options: {additionalProperties: true, type: object}
        new_dataset_id: {anyOf: [{type: string}, {type: 'null'}], description: 'The data set whose rows were predicted, if not the fit''s own.'}
        result: {anyOf: [{$ref: '#/components/schemas/ResidualPatternsResult'}, {type: 'null'}]}
      type: object
      required: [id, kind, name, project_id, dataset_id, status, progress, seconds_left, compiling, error, created_at, started_at, finished_at, version, provenance, fit_id, options, new_dataset_id, result]
    ResidualsRequest:
      properties:
        seed: {type: integer, exclusiveMaximum: 9.223372036854776e+18, minimum: 0.0, description: For the quantile residuals of counts and categories., default: 1}
      additionalProperties: false
      type: object
    ResidualsResult:
      properties:
        seed: {type: integer}
        fitted: {anyOf: [{items: {anyOf: [{type: number}, {type: 'null'}]}, type: array}, {type: 'null'}], description: Given the row's groups. None for categories.}
        raw: {anyOf: [{items: {anyOf: [{type: number}, {type: 'null'}]}, type: array}, {type: 'null'}], description: The outcome less `fitted`.}
        pearson: {anyOf: [{items: {anyOf: [{type: number}, {type: 'null'}]}, type: array}, {type: 'null'}], description: '`raw` over the outcome''s SD.'}
        quantile: {items: {anyOf: [{type: number}, {type: 'null'}]}, type: array, description: Near standard normal and independent if the model is right.}
        levels: {items: {$ref: '#/components/schemas/LevelResiduals'}, type: array}
        notes: {items: {$ref: '#/components/schemas/Note'}, type: array}
      type: object
      required: [seed, fitted, raw, pearson, quantile, levels, notes]
      description: Columns have an entry for each row of the table, null where it was not fitted.
    ResidualsResultJob:
      properties:
        id: {type: string}
        kind: {type: string}
        name: {anyOf: [{type: string}, {type: 'null'}], description: 'What a user has called it, if anything.'}
        project_id: {type: string}
        dataset_id: {anyOf: [{type: string}, {type: 'null'}]}
        status: {type: string, enum: [queued, running, succeeded, failed, cancelled]}
        progress: {type: number, description: From 0 to 1.}
        seconds_left: {anyOf: [{type: number}, {type: 'null'}], description: 'An estimate, for a job that runs in chunks.'}
        compiling: {type: boolean, description: Its worker is still compiling the numerical core.}
        error: {anyOf: [{type: string}, {type: 'null'}], description: Why it failed.}
        created_at: {type: string, format: date-time}
        started_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        finished_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        version: {anyOf: [{type: string}, {type: 'null'}], description: The release of tierfit that computed the result.}
        provenance: {anyOf: [{$ref: '#/components/schemas/Provenance'}, {type: 'null'}]}
        fit_id: {type: string}
        options: {additionalProperties: true, type: object}
        new_dataset_id: {anyOf: [{type: string}, {type: 'null'}], description: 'The data set whose rows were predicted, if not the fit''s own.'}
        result: {anyOf: [{$ref: '#/components/schemas/ResidualsResult'}, {type: 'null'}]}
      type: object
      required: [id, kind, name, project_id, dataset_id, status, progress, seconds_left, compiling, error, created_at, started_at, finished_at, version, provenance, fit_id, options, new_dataset_id, result]
    ScoreTest:
      properties:
        term: {type: string}
        statistic: {anyOf: [{type: number}, {type: 'null'}]}
        df: {type: integer}
        p_value: {anyOf: [{type: number}, {type: 'null'}]}
      type: object
      required: [term, statistic, df, p_value]
    Search:
      properties:
        term: {type: string}
        power: {type: number, maximum: 0.99, minimum: 0.5, default: 0.8}
        group_cost: {type: number, maximum: 1000000000000.0, minimum: 0.0}
        subgroup_cost: {type: number, maximum: 1000000000000.0, minimum: 0.0, default: 0.0}
        member_cost: {type: number, maximum: 1000000000000.0, minimum: 0.0, default: 1.0}
        sizes: {items: {type: integer, maximum: 5000000.0, minimum: 1.0}, type: array, maxItems: 20, minItems: 1, default: [5, 10, 20, 40]}
        min_groups: {type: integer, maximum: 1000000.0, minimum: 2.0, default: 6}
        max_groups: {type: integer, maximum: 1000000.0, minimum: 2.0, default: 500}
        step: {type: integer, maximum: 1000.0, minimum: 1.0, description: Groups are added so many at a time., default: 2}
      additionalProperties: false
      type: object
      required: [term, group_cost]
      description: Find the cheapest number and size of groups that reach a power.
    SearchResult:
      properties:
        term: {type: string}
        target: {type: number}
        cheapest: {anyOf: [{$ref: '#/components/schemas/Candidate'}, {type: 'null'}]}
        candidates: {items: {$ref: '#/components/schemas/Candidate'}, type: array}
      type: object
      required: [term, target, cheapest, candidates]
    Sharing:
      properties:
        role: {type: string, enum: [viewer, editor], description: 'A viewer reads. An editor also uploads, fits and deletes.'}
      additionalProperties: false
      type: object
      required: [role]
    SimpleSlopesRequest:
      properties:
        confidence: {type: number, maximum: 0.9999, minimum: 0.5, description: The intervals' level., default: 0.95}
        at: {additionalProperties: {items: {anyOf: [{type: boolean}, {type: integer}, {type: number}, {type: string}]}, type: array, maxItems: 200, minItems: 1}, type: object, maxProperties: 50, description: Values to set predictors to. Each combination gets its own results.}
        predictor: {anyOf: [{type: string}, {type: 'null'}], description: 'Left out: each one in an interaction.'}
        moderator: {anyOf: [{type: string}, {type: 'null'}], description: 'Left out: each one that the predictor interacts with. Unless `at` gives its values: its categories, or its mean and one SD either side.'}
      additionalProperties: false
      type: object
    SimpleSlopesResult:
      properties:
        how_tested: {anyOf: [{type: string}, {type: 'null'}], description: How its errors and df were found. Null if stored without it.}
        confidence: {type: number}
        scale: {type: string, enum: [response, link]}
        outcome: {anyOf: [{$ref: '#/components/schemas/OutcomeScale'}, {type: 'null'}], description: 'Null in a result of an earlier release, where both scales of a linear model are that of the formula''s left side.'}
        notes: {items: {$ref: '#/components/schemas/Note'}, type: array}
        held: {additionalProperties: {anyOf: [{type: string}, {type: number}]}, type: object, description: Where the other predictors were held.}
        averaged_over: {items: {type: string}, type: array, description: Factors whose categories count equally.}
        slopes: {items: {$ref: '#/components/schemas/Effect'}, type: array}
        ratios: {items: {$ref: '#/components/schemas/Effect'}, type: array, description: 'For a logarithm as the outcome: the slopes as factors. Tests are against 1.'}
        johnson_neyman: {items: {$ref: '#/components/schemas/JohnsonNeyman'}, type: array}
      type: object
      required: [confidence, scale, notes, held, averaged_over, slopes, johnson_neyman]
    SimpleSlopesResultJob:
      properties:
        id: {type: string}
        kind: {type: string}
        name: {anyOf: [{type: string}, {type: 'null'}], description: 'What a user has called it, if anything.'}
        project_id: {type: string}
        dataset_id: {anyOf: [{type: string}, {type: 'null'}]}
        status: {type: string, enum: [queued, running, succeeded, failed, cancelled]}
        progress: {type: number, description: From 0 to 1.}
        seconds_left: {anyOf: [{type: number}, {type: 'null'}], description: 'An estimate, for a job that runs in chunks.'}
        compiling: {type: boolean, description: Its worker is still compiling the numerical core.}
        error: {anyOf: [{type: string}, {type: 'null'}], description: Why it failed.}
        created_at: {type: string, format: date-time}
        started_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        finished_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        version: {anyOf: [{type: string}, {type: 'null'}], description: The release of tierfit that computed the result.}
        provenance: {anyOf: [{$ref: '#/components/schemas/Provenance'}, {type: 'null'}]}
        fit_id: {type: string}
        options: {additionalProperties: true, type: object}
        new_dataset_id: {anyOf: [{type: string}, {type: 'null'}], description: 'The data set whose rows were predicted, if not the fit''s own.'}
        result: {anyOf: [{$ref: '#/components/schemas/SimpleSlopesResult'}, {type: 'null'}]}
      type: object
      required: [id, kind, name, project_id, dataset_id, status, progress, seconds_left, compiling, error, created_at, started_at, finished_at, version, provenance, fit_id, options, new_dataset_id, result]
    SimulatedFigure:
      properties:
        value: {type: number}
        mc_se: {anyOf: [{type: number}, {type: 'null'}]}
      type: object
      required: [value, mc_se]
      description: A simulated figure with its Monte Carlo standard error.
    SlopeCurve:
      properties:
        along: {items: {type: number}, type: array, description: 'Evenly spaced values, and the regions'' boundaries.'}
        along_dates: {type: boolean, description: '`along` counts days since 1 January 1970.'}
        estimate: {items: {anyOf: [{type: number}, {type: 'null'}]}, type: array}
        lower: {items: {anyOf: [{type: number}, {type: 'null'}]}, type: array}
        upper: {items: {anyOf: [{type: number}, {type: 'null'}]}, type: array}
        is_difference: {type: boolean, description: 'It is between two categories, and no derivative.'}
        link: {anyOf: [{type: string}, {type: 'null'}], description: Null for a linear model.}
        histogram: {items: {type: number}, type: array, description: The rows' shares in equal bins of that range.}
      type: object
      required: [along, along_dates, estimate, lower, upper, is_difference, link, histogram]
      description: A slope with its interval over the moderator's observed range. The lists follow `along`.
    SourceDesign:
      properties:
        spec: {$ref: '#/components/schemas/Spec'}
        n_obs: {type: integer}
        n_dropped: {type: integer}
        groups: {items: {prefixItems: [{type: string}, {type: integer}], type: array, maxItems: 2, minItems: 2}, type: array, description: Each grouping with its number of groups.}
        nested: {type: boolean}
        term_levels: {items: {prefixItems: [{type: string}, {anyOf: [{type: string}, {type: 'null'}]}], type: array, maxItems: 2, minItems: 2}, type: array, description: 'Each term with the highest grouping within which it is constant, if any.'}
      type: object
      required: [spec, n_obs, n_dropped, groups, nested, term_levels]
      description: The model and the rows of the fit or data set that a study draws on.
    Spec:
      properties:
        formula: {type: string, description: 'In lme4''s notation, such as `score ~ ses + (1 | school)`.'}
        family: {type: string, enum: [gaussian, binomial, ordinal, multinomial, poisson, negative_binomial, gamma], default: gaussian}
        link: {anyOf: [{type: string, enum: [identity, logit, probit, cloglog, log]}, {type: 'null'}], description: 'Left out: the family''s usual link.'}
        method: {type: string, enum: [auto, reml, ml, laplace, agq, em, mql, pql], default: auto}
        quadrature_points: {anyOf: [{type: integer, maximum: 201.0, minimum: 1.0}, {type: 'null'}], description: 'Points a dimension for `agq`. Left out: as many as the estimates need.'}
        reml: {anyOf: [{type: boolean}, {type: 'null'}], description: 'Whether the variances maximise a restricted likelihood. Left out, `auto` restricts it in a linear model and where the groups are few; `laplace`, `agq`, `mql` and `pql` do not.'}
        errors: {type: string, enum: [auto, model, kenward_roger, cr2], description: 'The coefficients'' standard errors. With few groups, and the method and df left to `auto`: `kenward_roger` in a linear model, and `cr2` under sampling weights.', default: auto}
        df: {type: string, enum: [auto, satterthwaite, between_within, none], description: The degrees of freedom of their tests. `none` gives z and χ²., default: auto}
        levels: {additionalProperties: {items: {type: string}, type: array}, type: object, description: 'Makes a column categorical and orders it, reference first.'}
        coding: {additionalProperties: {anyOf: [{type: string, enum: [treatment, sum, successive, helmert, polynomial]}, {items: {items: {type: number}, type: array}, type: array}, {additionalProperties: {items: {type: number}, type: array}, type: object}]}, type: object, description: 'A categorical predictor''s contrasts, as in `{"condition": "sum"}`, in every part of the model: a name, or a matrix with a row a category. Left out: treatment.'}
        not_missing: {additionalProperties: {items: {anyOf: [{type: integer}, {type: number}, {type: string}]}, type: array}, type: object, description: 'Values that look like missing codes but are real, such as `{"age": [99]}`.'}
        sampling_weights: {additionalProperties: {type: string}, type: object, description: 'The column of weights for each level: `observation`, or a grouping factor.'}
        weight_kind: {type: string, enum: [conditional, total], description: 'Whether a weight is given the levels above, or includes their weights.', default: conditional}
        weight_scaling: {type: string, enum: [size, effective, none], description: 'The rows'' weights sum to their group''s size, to its effective size, or stay as they are.', default: size}
        dispersion: {anyOf: [{type: string}, {type: 'null'}], description: 'Predictors of the logarithm of the dispersion, such as `~ arm`, in a family that has one.'}
        plausible_values: {additionalProperties: {items: {type: string}, type: array}, type: object, description: 'The columns that a name in the formula stands for. The model is fitted to the first of each list, then to the second and so on, and the fits are pooled.'}
        imputation: {anyOf: [{type: string}, {type: 'null'}], description: 'The column that numbers stacked imputations, whose fits are pooled. Rows with 0 are the data before imputation, and are left out.'}
        variance: {anyOf: [{type: string}, {type: 'null'}], description: 'Predictors of the logarithm of the level-1 variance, such as `~ sex`.'}
        ar1: {anyOf: [{type: string}, {type: 'null'}], description: 'The time column, for residuals that are autocorrelated within the lowest level''s groups.'}
      additionalProperties: false
      type: object
      required: [formula]
      description: A model to fit. Only the formula is required.
    StandardisedCoefficient:
      properties:
        term: {type: string}
        predictor_sd: {type: number, description: 'The product of its numeric variables'' SDs, or 1.'}
        estimate: {anyOf: [{type: number}, {type: 'null'}]}
        se: {anyOf: [{type: number}, {type: 'null'}]}
        lower: {anyOf: [{type: number}, {type: 'null'}]}
        upper: {anyOf: [{type: number}, {type: 'null'}]}
      type: object
      required: [term, predictor_sd, estimate, se, lower, upper]
      description: With its 95% interval, which takes the SDs as known.
    StandardisedRequest:
      properties:
        outcome: {type: boolean, description: Whether to divide by the outcome's SD as well., default: true}
        moderators: {type: string, enum: [mean, zero], description: 'Where a term''s effect is taken, if it interacts with a numeric variable.', default: mean}
      additionalProperties: false
      type: object
      description: Coefficients for a change of one SD in each numeric predictor.
    StandardisedResult:
      properties:
        how_tested: {anyOf: [{type: string}, {type: 'null'}], description: How its errors and df were found. Null if stored without it.}
        outcome_scale: {type: string, enum: [observed, latent, link], description: 'Whose SD divides the coefficients; with `link`, none does.'}
        outcome_sd: {anyOf: [{type: number}, {type: 'null'}]}
        coefficients: {items: {$ref: '#/components/schemas/StandardisedCoefficient'}, type: array}
        moderators: {type: string, enum: [mean, zero], description: 'Where a term''s effect is taken, if it interacts with a numeric variable.', default: zero}
        held: {additionalProperties: {type: number}, type: object, description: The value at which each numeric moderator was held.}
        notes: {items: {$ref: '#/components/schemas/Note'}, type: array}
      type: object
      required: [outcome_scale, outcome_sd, coefficients, notes]
      description: Every coefficient other than intercepts and thresholds.
    StandardisedResultJob:
      properties:
        id: {type: string}
        kind: {type: string}
        name: {anyOf: [{type: string}, {type: 'null'}], description: 'What a user has called it, if anything.'}
        project_id: {type: string}
        dataset_id: {anyOf: [{type: string}, {type: 'null'}]}
        status: {type: string, enum: [queued, running, succeeded, failed, cancelled]}
        progress: {type: number, description: From 0 to 1.}
        seconds_left: {anyOf: [{type: number}, {type: 'null'}], description: 'An estimate, for a job that runs in chunks.'}
        compiling: {type: boolean, description: Its worker is still compiling the numerical core.}
        error: {anyOf: [{type: string}, {type: 'null'}], description: Why it failed.}
        created_at: {type: string, format: date-time}
        started_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        finished_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        version: {anyOf: [{type: string}, {type: 'null'}], description: The release of tierfit that computed the result.}
        provenance: {anyOf: [{$ref: '#/components/schemas/Provenance'}, {type: 'null'}]}
        fit_id: {type: string}
        options: {additionalProperties: true, type: object}
        new_dataset_id: {anyOf: [{type: string}, {type: 'null'}], description: 'The data set whose rows were predicted, if not the fit''s own.'}
        result: {anyOf: [{$ref: '#/components/schemas/StandardisedResult'}, {type: 'null'}]}
      type: object
      required: [id, kind, name, project_id, dataset_id, status, progress, seconds_left, compiling, error, created_at, started_at, finished_at, version, provenance, fit_id, options, new_dataset_id, result]
    StudyCreate:
      properties:
        generator: {oneOf: [{$ref: '#/components/schemas/FormulaGenerator'}, {$ref: '#/components/schemas/BassiriGenerator'}, {$ref: '#/components/schemas/FittedGenerator'}, {$ref: '#/components/schemas/SubsampleGenerator'}], examples: [{kind: fitted}, {kind: bassiri}]}
        grid: {additionalProperties: {items: {$ref: '#/components/schemas/JsonValue'}, type: array, maxItems: 500, minItems: 1}, type: object, maxProperties: 20, description: 'Values of the generator''s keys, all crossed. `coefficients.x` reaches inside.'}
        conditions: {items: {additionalProperties: {$ref: '#/components/schemas/JsonValue'}, type: object, maxProperties: 20}, type: array, maxItems: 500, description: Settings that change together. Each is crossed with the grid.}
        estimators: {items: {$ref: '#/components/schemas/Estimator'}, type: array, maxItems: 20, minItems: 1, default: [{single_level: false, method: auto, errors: auto, df: auto, z_tests: false, bootstrap_mean: false}]}
        replicates: {type: integer, maximum: 100000.0, minimum: 2.0, description: Data sets a condition., default: 1000}
        alpha: {type: number, maximum: 0.5, minimum: 1.0e-06, description: Of two-sided tests; intervals have level 1 − alpha., default: 0.05}
        other_alphas: {items: {type: number, maximum: 0.5, minimum: 1.0e-06}, type: array, maxItems: 5, description: For power.}
        term: {anyOf: [{type: string}, {type: 'null'}], description: The term whose power the result leads with.}
        target_power: {anyOf: [{type: number, maximum: 0.99, minimum: 0.5}, {type: 'null'}], description: 'Left out: 0.8.'}
        search: {anyOf: [{$ref: '#/components/schemas/Search'}, {type: 'null'}]}
        seed: {anyOf: [{type: integer, exclusiveMaximum: 9007199254740992.0, minimum: 0.0}, {type: 'null'}], description: 'Left out: chosen and recorded.'}
        fit_id: {anyOf: [{type: string}, {type: 'null'}], description: 'For a fitted generator, or a subsample.'}
        dataset_id: {anyOf: [{type: string}, {type: 'null'}], description: For a subsample with its own `model`.}
        project_id: {anyOf: [{type: string}, {type: 'null'}], description: 'Left out: that of its fit or data set, or else your personal project.'}
      additionalProperties: false
      type: object
      required: [generator]
      description: A study, and what its generator draws on.
    StudyRead:
      properties:
        id: {type: string}
        kind: {type: string}
        name: {anyOf: [{type: string}, {type: 'null'}], description: 'What a user has called it, if anything.'}
        project_id: {type: string}
        dataset_id: {anyOf: [{type: string}, {type: 'null'}]}
        status: {type: string, enum: [queued, running, succeeded, failed, cancelled]}
        progress: {type: number, description: From 0 to 1.}
        seconds_left: {anyOf: [{type: number}, {type: 'null'}], description: 'An estimate, for a job that runs in chunks.'}
        compiling: {type: boolean, description: Its worker is still compiling the numerical core.}
        error: {anyOf: [{type: string}, {type: 'null'}], description: Why it failed.}
        created_at: {type: string, format: date-time}
        started_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        finished_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        version: {anyOf: [{type: string}, {type: 'null'}], description: The release of tierfit that computed the result.}
        provenance: {anyOf: [{$ref: '#/components/schemas/Provenance'}, {type: 'null'}]}
        fit_id: {anyOf: [{type: string}, {type: 'null'}]}
        request: {$ref: '#/components/schemas/StudyRequest'}
        result: {anyOf: [{$ref: '#/components/schemas/StudyResult'}, {type: 'null'}]}
      type: object
      required: [id, kind, name, project_id, dataset_id, status, progress, seconds_left, compiling, error, created_at, started_at, finished_at, version, provenance, fit_id, request, result]
      description: '`result` is there once it has succeeded.'
    StudyRequest:
      properties:
        generator: {oneOf: [{$ref: '#/components/schemas/FormulaGenerator'}, {$ref: '#/components/schemas/BassiriGenerator'}, {$ref: '#/components/schemas/FittedGenerator'}, {$ref: '#/components/schemas/SubsampleGenerator'}]}
        grid: {additionalProperties: {items: {$ref: '#/components/schemas/JsonValue'}, type: array, maxItems: 500, minItems: 1}, type: object, maxProperties: 20, description: 'Values of the generator''s keys, all crossed. `coefficients.x` reaches inside.'}
        conditions: {items: {additionalProperties: {$ref: '#/components/schemas/JsonValue'}, type: object, maxProperties: 20}, type: array, maxItems: 500, description: Settings that change together. Each is crossed with the grid.}
        estimators: {items: {$ref: '#/components/schemas/Estimator'}, type: array, maxItems: 20, minItems: 1, default: [{single_level: false, method: auto, errors: auto, df: auto, z_tests: false, bootstrap_mean: false}]}
        replicates: {type: integer, maximum: 100000.0, minimum: 2.0, description: Data sets a condition., default: 1000}
        alpha: {type: number, maximum: 0.5, minimum: 1.0e-06, description: Of two-sided tests; intervals have level 1 − alpha., default: 0.05}
        other_alphas: {items: {type: number, maximum: 0.5, minimum: 1.0e-06}, type: array, maxItems: 5, description: For power.}
        term: {anyOf: [{type: string}, {type: 'null'}], description: The term whose power the result leads with.}
        target_power: {anyOf: [{type: number, maximum: 0.99, minimum: 0.5}, {type: 'null'}], description: 'Left out: 0.8.'}
        search: {anyOf: [{$ref: '#/components/schemas/Search'}, {type: 'null'}]}
        seed: {anyOf: [{type: integer, exclusiveMaximum: 9007199254740992.0, minimum: 0.0}, {type: 'null'}], description: 'Left out: chosen and recorded.'}
      additionalProperties: false
      type: object
      required: [generator]
      description: A generator, a grid of conditions and a list of estimators.
    StudyResult:
      properties:
        request: {$ref: '#/components/schemas/StudyRequest'}
        seed: {type: integer}
        source: {anyOf: [{$ref: '#/components/schemas/SourceDesign'}, {type: 'null'}]}
        cells: {items: {$ref: '#/components/schemas/Cell'}, type: array}
        pooled: {items: {$ref: '#/components/schemas/Pooled'}, type: array}
        curves: {items: {$ref: '#/components/schemas/PowerCurve'}, type: array}
        search: {anyOf: [{$ref: '#/components/schemas/SearchResult'}, {type: 'null'}]}
        notes: {items: {$ref: '#/components/schemas/Note'}, type: array}
      type: object
      required: [request, seed, cells, pooled, curves, search, notes]
      description: '`request` holds the seed, so that running it again gives the same numbers.'
    StudySummary:
      properties:
        id: {type: string}
        kind: {type: string}
        name: {anyOf: [{type: string}, {type: 'null'}], description: 'What a user has called it, if anything.'}
        project_id: {type: string}
        dataset_id: {anyOf: [{type: string}, {type: 'null'}]}
        status: {type: string, enum: [queued, running, succeeded, failed, cancelled]}
        progress: {type: number, description: From 0 to 1.}
        seconds_left: {anyOf: [{type: number}, {type: 'null'}], description: 'An estimate, for a job that runs in chunks.'}
        compiling: {type: boolean, description: Its worker is still compiling the numerical core.}
        error: {anyOf: [{type: string}, {type: 'null'}], description: Why it failed.}
        created_at: {type: string, format: date-time}
        started_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        finished_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        version: {anyOf: [{type: string}, {type: 'null'}], description: The release of tierfit that computed the result.}
        provenance: {anyOf: [{$ref: '#/components/schemas/Provenance'}, {type: 'null'}]}
        fit_id: {anyOf: [{type: string}, {type: 'null'}]}
        request: {$ref: '#/components/schemas/StudyRequest'}
      type: object
      required: [id, kind, name, project_id, dataset_id, status, progress, seconds_left, compiling, error, created_at, started_at, finished_at, version, provenance, fit_id, request]
      description: A study as a job. Its `request` holds the seed.
    StudySummaryPage:
      properties:
        items: {items: {$ref: '#/components/schemas/StudySummary'}, type: array}
        total: {type: integer}
        limit: {type: integer}
        offset: {type: integer}
      type: object
      required: [items, total, limit, offset]
    SubsampleGenerator:
      properties:
        kind: {type: string, const: subsample}
        model: {anyOf: [{$ref: '#/components/schemas/Spec'}, {type: 'null'}], description: 'Left out: that of the fit which is passed in.'}
        groups: {type: integer, maximum: 1000000.0, minimum: 2.0, default: 10}
        replace: {type: boolean, description: Whether a group can be drawn twice., default: false}
        population: {anyOf: [{$ref: '#/components/schemas/FormulaGenerator'}, {type: 'null'}], description: 'Drawn once, in place of a data set.'}
      additionalProperties: false
      type: object
      required: [kind]
      description: Some of a population's top-level groups. The fit to all of them is the truth.
    TableColumn:
      properties:
        name: {type: string}
        type: {type: string, enum: [number, integer, boolean, text]}
        values: {items: {}, type: array, description: One for each row; null where it is undefined.}
      type: object
      required: [name, type, values]
      description: One column of a tidy table.
    TableContent:
      properties:
        name: {type: string}
        columns: {items: {$ref: '#/components/schemas/TableColumn'}, type: array}
      type: object
      required: [name, columns]
      description: A tidy table, column by column.
    TableItem:
      properties:
        id: {type: string, pattern: '^[0-9a-zA-Z]{1,40}$'}
        caption: {type: string, maxLength: 300, description: 'If empty, its own title.', default: ''}
        note: {type: string, maxLength: 2000, description: It stands before its own notes., default: ''}
        kind: {type: string, const: table, default: table}
        job_id: {type: string, pattern: '^[0-9a-zA-Z]{1,40}$'}
        table: {type: string, maxLength: 2000, description: Its title in the job's CSV export.}
      additionalProperties: false
      type: object
      required: [job_id, table]
      description: One table of a result.
    TableOverview:
      properties:
        n_rows: {type: integer}
        preview: {items: {items: {anyOf: [{type: string}, {type: 'null'}]}, type: array}, type: array, description: 'The first rows, in the order of `columns`. Null is a missing value.'}
        columns: {items: {$ref: '#/components/schemas/ColumnOverview'}, type: array}
        groupings: {items: {$ref: '#/components/schemas/LikelyGrouping'}, type: array, description: From the fewest groups to the most.}
      type: object
      required: [n_rows, preview, columns, groupings]
    TableRead:
      properties:
        name: {type: string}
        description: {type: string}
      type: object
      required: [name, description]
      description: A tidy table that a result can give.
    TermByGroup:
      properties:
        term: {type: string}
        mode: {items: {type: number}, type: array, description: The group's deviation from what the model expects.}
        sd: {items: {type: number}, type: array, description: The mode's conditional standard deviation.}
        empirical_bayes: {items: {type: number}, type: array, description: The expected coefficient plus mode.}
        ols: {anyOf: [{items: {anyOf: [{type: number}, {type: 'null'}]}, type: array}, {type: 'null'}], description: From the group's rows alone; gaussian.}
        reliability: {anyOf: [{items: {anyOf: [{type: number}, {type: 'null'}]}, type: array}, {type: 'null'}], description: τ / (τ + sampling variance).}
        mean_reliability: {anyOf: [{type: number}, {type: 'null'}]}
      type: object
      required: [term, mode, sd, empirical_bayes, ols, reliability, mean_reliability]
      description: One random term. The lists follow the grouping's `labels`.
    TextItem:
      properties:
        id: {type: string, pattern: '^[0-9a-zA-Z]{1,40}$'}
        kind: {type: string, const: text, default: text}
        heading: {type: string, maxLength: 300, default: ''}
        text: {type: string, maxLength: 20000, description: Plain text. Each line is a paragraph., default: ''}
      additionalProperties: false
      type: object
      description: A heading, paragraphs, or both.
    Type3Request:
      properties:
        errors: {type: string, enum: [auto, model, kenward_roger, cr2], description: '`auto` is what the fit itself reports.', default: auto}
        df: {type: string, enum: [auto, satterthwaite, between_within, none], description: '`auto`: the fit''s own or, with other errors, those that go with them.', default: auto}
        cluster: {anyOf: [{type: string, maxLength: 2000}, {type: 'null'}], description: 'For `cr2`, the column of clusters. Left out: the top-level groups.'}
        moderators: {type: string, enum: [mean, zero], description: 'Where a term''s effect is taken, if it interacts with a numeric variable.', default: mean}
      additionalProperties: false
      type: object
      description: A test of each fixed term, averaged equally over the factors that it interacts with.
    Type3Result:
      properties:
        how_tested: {anyOf: [{type: string}, {type: 'null'}], description: How its errors and df were found. Null if stored without it.}
        errors: {type: string, enum: [model, kenward_roger, cr2]}
        df: {anyOf: [{type: string, enum: [satterthwaite, between_within, none]}, {type: 'null'}]}
        tests: {items: {$ref: '#/components/schemas/JointTest'}, type: array}
        moderators: {type: string, enum: [mean, zero], description: 'Where a term''s effect is taken, if it interacts with a numeric variable.', default: zero}
        held: {additionalProperties: {type: number}, type: object, description: The value at which each numeric moderator was held.}
        notes: {items: {$ref: '#/components/schemas/Note'}, type: array}
      type: object
      required: [errors, tests, notes]
      description: One test a term.
    Type3ResultJob:
      properties:
        id: {type: string}
        kind: {type: string}
        name: {anyOf: [{type: string}, {type: 'null'}], description: 'What a user has called it, if anything.'}
        project_id: {type: string}
        dataset_id: {anyOf: [{type: string}, {type: 'null'}]}
        status: {type: string, enum: [queued, running, succeeded, failed, cancelled]}
        progress: {type: number, description: From 0 to 1.}
        seconds_left: {anyOf: [{type: number}, {type: 'null'}], description: 'An estimate, for a job that runs in chunks.'}
        compiling: {type: boolean, description: Its worker is still compiling the numerical core.}
        error: {anyOf: [{type: string}, {type: 'null'}], description: Why it failed.}
        created_at: {type: string, format: date-time}
        started_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        finished_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        version: {anyOf: [{type: string}, {type: 'null'}], description: The release of tierfit that computed the result.}
        provenance: {anyOf: [{$ref: '#/components/schemas/Provenance'}, {type: 'null'}]}
        fit_id: {type: string}
        options: {additionalProperties: true, type: object}
        new_dataset_id: {anyOf: [{type: string}, {type: 'null'}], description: 'The data set whose rows were predicted, if not the fit''s own.'}
        result: {anyOf: [{$ref: '#/components/schemas/Type3Result'}, {type: 'null'}]}
      type: object
      required: [id, kind, name, project_id, dataset_id, status, progress, seconds_left, compiling, error, created_at, started_at, finished_at, version, provenance, fit_id, options, new_dataset_id, result]
    Variable:
      properties:
        name: {type: string}
        mean: {type: number}
        sd: {type: number}
        minimum: {type: number}
        maximum: {type: number}
        n_missing: {type: integer, description: In the whole table.}
        n_dropped: {type: integer, description: Rows that the model left out and that have a value here.}
        mean_dropped: {anyOf: [{type: number}, {type: 'null'}]}
        sd_dropped: {anyOf: [{type: number}, {type: 'null'}]}
        difference: {anyOf: [{type: number}, {type: 'null'}], description: 'Dropped less kept, in SDs of the kept rows.'}
        category: {anyOf: [{$ref: '#/components/schemas/Category'}, {type: 'null'}], description: 'Null for numbers, or if stored without.'}
      type: object
      required: [name, mean, sd, minimum, maximum, n_missing, n_dropped, mean_dropped, sd_dropped, difference]
      description: A numeric column, or the indicator of one category, whose mean is its share of the rows.
    Variance:
      properties:
        group: {anyOf: [{type: string}, {type: 'null'}], description: Null for the residual.}
        term: {anyOf: [{type: string}, {type: 'null'}]}
        variance: {type: number}
        se: {anyOf: [{type: number}, {type: 'null'}]}
        lower: {anyOf: [{type: number}, {type: 'null'}]}
        upper: {anyOf: [{type: number}, {type: 'null'}]}
        sd: {type: number}
        sd_se: {anyOf: [{type: number}, {type: 'null'}]}
        sd_lower: {anyOf: [{type: number}, {type: 'null'}]}
        sd_upper: {anyOf: [{type: number}, {type: 'null'}]}
      type: object
      required: [group, term, variance, se, lower, upper, sd, sd_se, sd_lower, sd_upper]
      description: One variance and its root. The interval is symmetric on the log scale.
    VarianceComponentsRequest:
      properties:
        level: {type: number, maximum: 0.9999, minimum: 0.5, description: The intervals' confidence level., default: 0.95}
      additionalProperties: false
      type: object
      description: Errors and intervals of the variances and correlations, from the fit's curvature.
    VarianceComponentsResult:
      properties:
        level: {type: number}
        variances: {items: {$ref: '#/components/schemas/Variance'}, type: array}
        correlations: {items: {$ref: '#/components/schemas/Correlation'}, type: array}
        notes: {items: {$ref: '#/components/schemas/Note'}, type: array}
      type: object
      required: [level, variances, correlations, notes]
      description: Every variance, the residual last, and every correlation that was estimated.
    VarianceComponentsResultJob:
      properties:
        id: {type: string}
        kind: {type: string}
        name: {anyOf: [{type: string}, {type: 'null'}], description: 'What a user has called it, if anything.'}
        project_id: {type: string}
        dataset_id: {anyOf: [{type: string}, {type: 'null'}]}
        status: {type: string, enum: [queued, running, succeeded, failed, cancelled]}
        progress: {type: number, description: From 0 to 1.}
        seconds_left: {anyOf: [{type: number}, {type: 'null'}], description: 'An estimate, for a job that runs in chunks.'}
        compiling: {type: boolean, description: Its worker is still compiling the numerical core.}
        error: {anyOf: [{type: string}, {type: 'null'}], description: Why it failed.}
        created_at: {type: string, format: date-time}
        started_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        finished_at: {anyOf: [{type: string, format: date-time}, {type: 'null'}]}
        version: {anyOf: [{type: string}, {type: 'null'}], description: The release of tierfit that computed the result.}
        provenance: {anyOf: [{$ref: '#/components/schemas/Provenance'}, {type: 'null'}]}
        fit_id: {type: string}
        options: {additionalProperties: true, type: object}
        new_dataset_id: {anyOf: [{type: string}, {type: 'null'}], description: 'The data set whose rows were predicted, if not the fit''s own.'}
        result: {anyOf: [{$ref: '#/components/schemas/VarianceComponentsResult'}, {type: 'null'}]}
      type: object
      required: [id, kind, name, project_id, dataset_id, status, progress, seconds_left, compiling, error, created_at, started_at, finished_at, version, provenance, fit_id, options, new_dataset_id, result]
    VersionRead:
      properties:
        id: {type: string}
        previous_id: {anyOf: [{type: string}, {type: 'null'}], description: The version to which Undo leads.}
        copied_from: {anyOf: [{type: string}, {type: 'null'}], description: 'The data set of which a first version is a prepared copy, if in this project.'}
        state: {type: string, enum: [current, applied, replaced, undone], description: 'An `applied` version leads to the current one. So does a `replaced` one, but the file was read again since, so that its steps no longer hold.'}
        step: {type: integer, description: How many steps lie between the file's reading and it.}
        n_rows: {type: integer}
        n_models: {type: integer, description: The fits and batches of this version.}
        stored_bytes: {type: integer}
        created_at: {type: string, format: date-time}
        sentences: {items: {type: string}, type: array, description: 'How it was made, in words.'}
        notes: {items: {$ref: '#/components/schemas/Note'}, type: array, description: What to look at.}
      type: object
      required: [id, previous_id, copied_from, state, step, n_rows, n_models, stored_bytes, created_at, sentences, notes]
    VpcCurve:
      properties:
        group: {type: string}
        predictor: {type: string}
        at: {anyOf: [{items: {type: number}, type: array}, {items: {type: string}, type: array}]}
        vpc: {items: {type: number}, type: array}
      type: object
      required: [group, predictor, at, vpc]
      description: One level's share of the variance at values of a predictor that has a random slope.
    WaldTest:
      properties:
        statistic: {type: number}
        df: {type: integer}
        p_value: {type: number}
        chi_bar: {type: boolean, description: The p-value is from ½χ²(df − 1) + ½χ²(df)., default: false}
        df_den: {anyOf: [{type: number}, {type: 'null'}], description: Of that F; null where χ² is used.}
      type: object
      required: [statistic, df, p_value]
      description: The p-value is from an F of statistic / df, which Kenward–Roger and sandwiches rescale.
    WideToLong:
      properties:
        op: {type: string, const: wide_to_long, default: wide_to_long}
        measures: {additionalProperties: {items: {anyOf: [{type: string, maxLength: 1000, minLength: 1}, {type: 'null'}]}, type: array, maxItems: 2000, minItems: 2}, propertyNames: {maxLength: 1000, minLength: 1}, type: object, maxProperties: 500, minProperties: 1, description: 'Each new column with its old ones, occasion by occasion, such as `{"score": ["score1", "score2"]}`. Null where a measure was not taken.'}
        occasion: {type: string, maxLength: 1000, minLength: 1, description: The new column of occasions., default: occasion}
        occasions: {anyOf: [{items: {type: string, maxLength: 1000}, type: array, maxItems: 2000}, {type: 'null'}], description: 'Its values. Left out: the part in which the first measure''s names differ.'}
        id: {anyOf: [{type: string, maxLength: 1000, minLength: 1}, {type: 'null'}], description: A new column that numbers the wide rows.}
        align: {anyOf: [{type: string, enum: [names, position]}, {type: 'null'}], description: 'What decides a column''s occasion: the wave in its name, or its position in its list. Left out: its position, and a name that contradicts that is refused.'}
      additionalProperties: false
      type: object
      required: [measures]
      description: One row for each occasion, from one column for each. Other columns are repeated.
    WithinAndBetween:
      properties:
        group: {type: string}
        n_groups: {type: integer}
        smallest: {type: integer}
        median_size: {type: number}
        largest: {type: integer}
        mean_between: {items: {type: number}, type: array, description: 'Of the groups'' means, each counted once.'}
        sd_between: {items: {type: number}, type: array}
        sd_within: {items: {anyOf: [{type: number}, {type: 'null'}]}, type: array, description: 'Pooled, with divisor rows less groups.'}
        correlations_between: {items: {items: {anyOf: [{type: number}, {type: 'null'}]}, type: array}, type: array}
        correlations_within: {items: {items: {anyOf: [{type: number}, {type: 'null'}]}, type: array}, type: array}
      type: object
      required: [group, n_groups, smallest, median_size, largest, mean_between, sd_between, sd_within, correlations_between, correlations_within]
      description: One grouping factor. The lists and matrices follow `variables`.
