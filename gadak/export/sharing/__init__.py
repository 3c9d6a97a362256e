"""What may leave the mirror. `export mirror` and `export parquet` both read through `Outgoing`.

`restricted`, `narrowing` and `anonymous` each give rules, as SQL on a row `t`. `outgoing` applies
them, and then `masking` replaces addresses and keys wherever they stand. docs/SHARING.md is the
user's side of this.
"""
