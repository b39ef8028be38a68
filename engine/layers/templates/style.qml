<qgis version="3.22.0" styleCategories="Symbology|Rendering">
{{ layer.style | safe }}
</qgis>
