from gadak.model.fields import BUILT_IN, Kind, Log, custom_field

TYPES = "com.atlassian.jira.plugin.system.customfieldtypes:"


def test_no_name_means_two_fields():
    jql_names = [name for field in BUILT_IN for name in field.jql_names]
    log_names = [name for field in BUILT_IN for name in (field.jira_id, *field.log_names)]
    for names in ([field.column for field in BUILT_IN], jql_names, log_names):
        assert len(names) == len(set(names))


def test_a_custom_field_is_described_by_its_type():
    field = custom_field("customfield_7", TYPES + "multiuserpicker", "reviewers")
    assert (field.column, field.kind, field.many) == ("reviewers", Kind.USER, True)
    assert (field.catalog, field.jql_names) == ("users", ("cf[7]",))


def test_a_custom_field_goes_by_its_id_where_its_alias_is_a_built_in_name():
    field = custom_field("customfield_7", TYPES + "select", "priority")
    assert (field.column, field.alias) == ("customfield_7", "priority")


def test_rank_and_the_fields_of_unknown_apps_have_no_history_to_rely_on():
    rank = custom_field("customfield_1", "com.pyxis.greenhopper.jira:gh-lexo-rank", "rank")
    scripted = custom_field("customfield_2", "com.example:scripted-field", "score")
    assert (rank.log, scripted.log) == (Log.NONE, Log.UNSURE)
    assert not rank.has_history
    assert not scripted.has_history
