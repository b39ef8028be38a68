{% macro options(values) -%}
<Option type="Map">{% for name, value in values.items() %}<Option name="{{ name }}" type="QString" value="{{ value }}"/>{% endfor %}</Option>
{%- endmacro %}

{#- One symbol layer. `expressions` compute some of its properties from each feature. #}
{% macro part(kind, values, expressions={}) -%}
<layer class="{{ kind }}" enabled="1" locked="0" pass="0">
  {{ options(values) }}
  <data_defined_properties><Option type="Map">
    <Option name="type" type="QString" value="collection"/>
    <Option name="properties" type="Map">
    {%- for name, expression in expressions.items() %}
      <Option name="{{ name }}" type="Map">
        <Option name="active" type="bool" value="true"/>
        <Option name="expression" type="QString" value="{{ expression }}"/>
        <Option name="type" type="int" value="3"/>
      </Option>
    {%- endfor %}
    </Option>
  </Option></data_defined_properties>
</layer>
{%- endmacro %}
