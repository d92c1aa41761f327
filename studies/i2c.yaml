# yaml-language-server: $schema=../src/assay/schemas/study.json
question: >-
  In the sigrok recording {{ artifact.path }}, channels "{{ params.scl }}" and "{{ params.sda }}" are
  an I2C bus. Give every read payload as consecutive arrays of six integers, without address or write
  bytes, and in one list the first and last sample of each of those bytes.
oracle:
  kind: i2c
  params: &channels {scl: "{{ params.scl }}", sda: "{{ params.sda }}"}
cases:
  - name: nunchuk
    artifact: wii_nunchuk_init_reg_3xdata
    params: {scl: SCL, sda: SDA}

arms:
  baseline:
    server: reference-sigrok
    plan:
      - call: decode_signal_recording
        args: &everything {path: "{{ artifact.path }}", decoder: i2c, channels: *channels, limit: null}
        as: decoded
    answer: &answer
      read_payloads: >-
        {{ decoded.pages | sum('data.result.lines', []) | join('\n')
        | findall('Data read: (..)$') | map('int', base=16) | batch(6) }}
      intervals: >-
        {{ decoded.pages | sum('data.result.lines', []) | join('\n')
        | findall('^([0-9]+)-([0-9]+) i2c-1: Data read') | map('map', 'int') }}
      citations: "{{ decoded.pages | map(attribute='data.evidence_id') }}"
      limitations: "{{ decoded.data.limitations }}"
    bare:
      - sigrok-cli
      - &input "--input-file={{ artifact.path }}"
      - &decoder "--protocol-decoders=i2c:scl={{ params.scl }}:sda={{ params.sda }}"
      - --protocol-decoder-samplenum
  focused:
    server: reference-sigrok
    plan:
      - &focused
        call: decode_signal_recording
        args: &selected {<<: *everything, annotations: [data-read]}
        as: decoded
    answer: *answer
    bare: [sigrok-cli, *input, *decoder, --protocol-decoder-samplenum, -A, i2c=data-read]
  discovery:
    server: reference-sigrok
    plan:
      - {call: inspect_signal_decoder, args: {decoder: i2c}}
      - *focused
    answer: *answer
  pages:
    server: reference-sigrok
    plan:
      - call: decode_signal_recording
        args: {<<: *selected, limit: 10, offset: "{{ decoded.data.result.next_offset if decoded else 0 }}"}
        pages: {while: "{{ decoded.data.result.next_offset is not none }}"}
        as: decoded
      # The first page once more.
      - {call: decode_signal_recording, args: {<<: *selected, limit: 10, offset: 0}}
    answer: *answer

grading:
  facts:
    read_payloads: "{{ facts.read_payloads }}"
    intervals: "{{ facts.spans }}"
  compare:
    intervals: {python: "studies/code/signals.py:intervals"}
  citations:
    authentic: studies/code/evidence.py:authentic
    python: studies/code/signals.py:i2c_support
  limitations: {that no hardware was observed: hardware}
pairs: 5
