openapi: 3.0.3
info: {title: Pets, version: "1"}
paths:
  /shelters/{id}/pets:
    parameters:
      - {name: id, in: path, schema: {type: string}}
    post:
      operationId: addPet
      summary: Takes a pet in.
      tags: [pets]
      parameters:
        - {name: id, in: query, schema: {type: integer, minimum: 0, exclusiveMinimum: true}}
        - $ref: "#/components/parameters/Trace"
        - {name: Accept, in: header, schema: {type: string}}
      requestBody:
        required: true
        content:
          application/xml: {schema: {type: string}}
          application/json: {schema: {$ref: "#/components/schemas/Pet"}}
  /gifts:
    put:
      tags: [gifts]
      requestBody:
        content:
          application/json:
            schema:
              oneOf:
                - $ref: "#/components/schemas/Ball"
                - $ref: "#/components/schemas/Bone"
              discriminator: {propertyName: kind}
components:
  parameters:
    Trace: {name: X-Trace, in: header, description: For the log., schema: {type: string, nullable: true}}
  schemas:
    Id: {type: integer, readOnly: true}
    Pet:
      type: object
      required: [id, petType]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        petType: {type: string}
      discriminator:
        propertyName: petType
        mapping: {dog: "#/components/schemas/Dog"}
    Cat:
      allOf:
        - $ref: "#/components/schemas/Pet"
        - {required: [id], properties: {lives: {type: integer, maximum: 9}}}
    Dog:
      allOf:
        - $ref: "#/components/schemas/Pet"
        - properties: {friend: {$ref: "#/components/schemas/Pet"}}
    Ball: {type: object, properties: {kind: {type: string}, size: {type: integer}}}
    Bone: {type: object, properties: {kind: {type: string}, weight: {type: integer}}}
